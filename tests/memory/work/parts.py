import numpy as np

import zeronav_async as zn

ENDS = np.random.default_rng(0).uniform(1, 23, (2, 70, 2))


def furnish(nav):
    nav.register_material_cost("road", 0.5)
    nav.add_modifier(zn.Box((2, 8), (8, 14)), "road")
    nav.add_blocker(zn.Box((11, -1), (12, 5)))
    nav.add_link((9, 12), (15, 12), cost=2)


def costs_on(nav, graph, count, **options):
    def ask():
        job = nav.compute_paths(graph, *ENDS[:, :count], **options)
        return [round(result.cost, 6) for result in nav.run_until(job, dt=0.1)]

    return ask
