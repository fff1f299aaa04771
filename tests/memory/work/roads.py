from tests.soak.scene import streets


def road_build(nav):
    net = streets(nav)

    def ask():
        nav.run_until(net.build(), dt=0.1)
        return net.route((5, 0), (70, 60)).cost, net.terrains[0].heights.tolist()

    return ask


WORK = [road_build]
