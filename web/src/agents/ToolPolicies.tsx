import './policies.css';
import { useQuery } from '@tanstack/react-query';
import { api, unwrap } from '../api/client';
import type { Agent, Tool } from '../api/types';
import { capitalize, firstSentence } from '../lib/format';
import { Loaded } from '../ui/Loaded';

type Policies = Agent['tools'];

const POLICIES = ['allow', 'ask', 'off'] as const;
const GROUPS: [Tool['effect'], string][] = [
  ['sandboxed', 'Change the chat’s folder'],
  ['outside', 'Reach beyond the chat'],
  ['reads', 'Change nothing'],
];

/** `latest`, with what was changed between `before` and `after`. */
export function mergePolicies(before: Policies, after: Policies, latest: Policies): Policies {
  const isEdited = ([name]: [string, unknown]) => before[name] !== after[name];
  return Object.fromEntries([
    ...Object.entries(latest).filter((entry) => !isEdited(entry)),
    ...Object.entries(after).filter(isEdited),
  ]);
}

interface Props {
  network: boolean;
  value: Policies;
  onValue: (value: Policies) => void;
}

export function ToolPolicies({ network, value, onValue }: Props) {
  const tools = useQuery({ queryKey: ['tools'], queryFn: () => unwrap(api.GET('/api/tools')) });
  const defaultOf = (tool: Tool) => (network ? tool.network_policy : tool.policy);

  /** Only departures are stored, so that a tool left alone follows the network setting. */
  function choose(tool: Tool, policy: Policies[string]) {
    const others = Object.fromEntries(Object.entries(value).filter(([name]) => name !== tool.name));
    onValue(policy === defaultOf(tool) ? others : { ...others, [tool.name]: policy });
  }

  return (
    <Loaded query={tools}>
      {({ items }) =>
        GROUPS.map(([effect, title]) => (
          <fieldset key={effect} className="policies">
            <legend>{title}</legend>
            {items
              .filter((tool) => tool.effect === effect)
              .map((tool) => (
                <div key={tool.name} className="row">
                  <div className="grow">
                    <code>{tool.name}</code>
                    <p className="hint">{firstSentence(tool.description)}</p>
                  </div>
                  <div className="segments" role="radiogroup" aria-label={tool.name}>
                    {POLICIES.map((policy) => (
                      <label key={policy}>
                        <input
                          type="radio"
                          name={`tool-${tool.name}`}
                          checked={policy === (value[tool.name] ?? defaultOf(tool))}
                          onChange={() => choose(tool, policy)}
                        />
                        {capitalize(policy)}
                      </label>
                    ))}
                  </div>
                </div>
              ))}
          </fieldset>
        ))
      }
    </Loaded>
  );
}
