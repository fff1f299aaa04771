"""Maps from the Tiled editor.

pytmx is not used: it reads neither JSON nor infinite maps, inflates layers without a limit, and
imports pygame wherever that is installed.
"""
