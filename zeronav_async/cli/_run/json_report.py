"""A finished run, for programs."""

import attrs

from .._output.as_json import Object, finite_or_null, result_figures, route_figures, waypoint_list
from .._worlds.roads import RoadWorld
from .._worlds.world import World, point_of
from .events import AgentEvent, Cut, Edited, Event, RoadsBuilt, Updated, VolumeChanged
from .running import AgentOutcome, FinishedRun, Outcome


def run_as_json(run: FinishedRun) -> Object:
    settings, worlds = run.plan.runtime, run.plan.worlds
    is_timed = settings.budget_steps is None
    return {
        "passed": run.passed,
        "budget_ms": finite_or_null(settings.time_budget_ms) if is_timed else None,
        "budget_steps": settings.budget_steps,
        "seconds": run.seconds,
        "frames": attrs.asdict(run.frames),
        "requests": [_outcome_as_json(each, worlds[each.request.graph]) for each in run.outcomes],
        "events": [_event_as_json(event) for event in run.events],
        "unattached_links": run.unattached_links,
        "navmeshes": {name: attrs.asdict(figures) for name, figures in run.navmeshes.items()},
        "roads": {name: attrs.asdict(figures) for name, figures in run.roads.items()},
        "prebuilds": [attrs.asdict(volume) for volume in run.volumes],
        "agents": [_agent_as_json(agent) for agent in run.agents],
        "agents_ms": None if run.agents_ms is None else attrs.asdict(run.agents_ms),
    }


def _outcome_as_json(outcome: Outcome, world: World) -> Object:
    request, ending = outcome.request, outcome.ending
    lanes = route_figures(ending.result) if request.batch is None else {"lanes": None}
    return {
        "name": request.name,
        "batch": request.batch,
        "graph": request.graph,
        "profile": request.entry.profile,
        "start": point_of(ending.start, world),
        "goal": point_of(ending.goal, world),
        **result_figures(ending.result),
        "stale": ending.stale,
        "links": ending.links,
        "waypoints": waypoint_list(ending.result) if request.batch is None else None,
        **(lanes if isinstance(world, RoadWorld) else {}),
        "failures": outcome.failures,
    }


def _agent_as_json(outcome: AgentOutcome) -> Object:
    travels, party = outcome.travels, outcome.travels.party
    return {
        "name": travels.name,
        "crowd": party.subject.name if party.subject.kind == "crowd" else None,
        "graph": party.graph,
        "profile": party.entry.profile,
        "start": travels.start,
        "goal": travels.goal,
        "position": travels.position,
        "state": travels.state,
        "why": travels.why,
        "seconds": travels.seconds,
        "walked": travels.walked,
        "links": travels.links,
        "separation": travels.separation,
        "failures": outcome.failures,
    }


def _event_as_json(event: Event) -> Object:
    if isinstance(event, Edited):
        edit = event.edit
        return {"time": event.time, "event": "edit", "edit": edit.number, **edit.subject._asdict()}
    if isinstance(event, VolumeChanged):
        return {"time": event.time, "event": "prebuild", "name": event.name, "status": event.status}
    if isinstance(event, RoadsBuilt):
        redone = attrs.asdict(event.report)
        return {"time": event.time, "event": "built", "graph": event.graph, **redone}
    if isinstance(event, AgentEvent):
        link = {} if event.link is None else {"link": event.link}
        return {"time": event.time, "event": event.kind, "agent": event.name, **link}
    fields: Object = {"time": event.time, "event": event.kind, "request": event.request.name}
    if isinstance(event, Updated):
        fields |= {"status": event.status, "reason": event.reason}
        fields |= {"cost": finite_or_null(event.cost), "length": event.length}
    elif isinstance(event, Cut):
        fields |= {"index": event.index, "cause": event.cause, "source": event.source}
    return fields
