"""Each kind of graph, with what the commands need to say about it."""
