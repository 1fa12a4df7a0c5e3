name: desk
agents:
  - {name: a, agent: Ann, config: {instructions: Sort.}}
  - {name: b, agent: Bob}
objects:
  - {name: o, command: cat, config: {data: [1.5, true, ~]}}
  - {name: t, handler: tick}
topology: [[a, b], [b, o], [t, a]]
ops:
  - {op: scale_agent_group, payload: {base_name: b, target_count: 3}}
  - {op: add_agent, payload: {name: c, agent: Ann}}
  - {op: add_object, payload: {name: m, handler: metrics}}
  - {op: add_topology_edges, payload: {edges: [[c, b_1], [m, c]]}}
  - {op: remove_topology_edges, payload: {edges: [[a, b_2]]}}
  - {op: bump_package, payload: {target: b, field: agent_id, from: Bob, to: Ann}}
  - {op: update_config, payload: {target: t, config: {every_seconds: 5}}}
  - {op: set_options, payload: {options: {width: 4}}}
  - {op: remove_agent, payload: {name: a, on_inflight: kill}}
  - {op: remove_object, payload: {name: o}}
