import { useQuery } from '@tanstack/react-query';
import { api, unwrap } from '../api/client';
import type { Agent, Tool } from '../api/types';
import { ExtensionPolicies } from '../extensions/ExtensionPolicies';
import { ServerPolicies } from '../mcp/ServerPolicies';
import { CheckField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { type Policy, PolicyRow } from './PolicyRow';

type Policies = Agent['tools'];

const GROUPS: [Tool['effect'], string][] = [
  ['sandboxed', 'Change the chat’s folder'],
  ['outside', 'Reach beyond the chat'],
  ['reads', 'Change nothing'],
];

const CODING_REQUESTS = [
  ['coding_execute', 'Run a command.'],
  ['coding_edit', 'Change, move or delete a file.'],
  ['coding_fetch', 'Open a web page.'],
  ['coding_other', 'Anything else.'],
] as const;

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
  hasCodingAgent: boolean;
  value: Policies;
  onValue: (value: Policies) => void;
}

export function ToolPolicies({ network, hasCodingAgent, value, onValue }: Props) {
  const tools = useQuery({ queryKey: ['tools'], queryFn: () => unwrap(api.GET('/api/tools')) });
  const defaultOf = (tool: Tool) => (network ? tool.network_policy : tool.policy);

  /** Only departures are stored, so that a tool left alone follows the network setting. */
  function choose(tool: string, policy: Policy, fallback: Policy | undefined) {
    const others = Object.fromEntries(Object.entries(value).filter(([name]) => name !== tool));
    onValue(policy === fallback ? others : { ...others, [tool]: policy });
  }

  return (
    <>
      {hasCodingAgent && (
        <fieldset className="policies">
          <legend>When the coding agent asks to</legend>
          {CODING_REQUESTS.map(([name, description]) => (
            <PolicyRow
              key={name}
              name={name}
              description={description}
              policy={value[name] ?? 'ask'}
              onPolicy={(policy) => choose(name, policy, 'ask')}
            />
          ))}
          <p className="hint">
            It has none of the tools below. Still, turning off shell, edit_file, write_file or
            web_fetch keeps it from doing the like.
          </p>
        </fieldset>
      )}
      {(value.web_fetch ?? 'allow') === 'allow' && (
        <CheckField
          label="Let it open any address without asking"
          hint="Otherwise, once it has read a page or a file, it asks before an address that it made up: that could carry what it knows to a stranger."
          value={value.web_fetch === 'allow'}
          onValue={(isFree) => choose('web_fetch', 'allow', isFree ? undefined : 'allow')}
        />
      )}
      <ServerPolicies value={value} onChoose={choose} />
      <ExtensionPolicies value={value} onChoose={choose} />
      <Loaded query={tools}>
        {({ items }) =>
          GROUPS.map(([effect, title]) => (
            <fieldset key={effect} className="policies">
              <legend>{title}</legend>
              {items
                .filter((tool) => tool.effect === effect)
                .map((tool) => (
                  <PolicyRow
                    key={tool.name}
                    name={tool.name}
                    description={tool.description}
                    policy={value[tool.name] ?? defaultOf(tool)}
                    onPolicy={(policy) => choose(tool.name, policy, defaultOf(tool))}
                  />
                ))}
            </fieldset>
          ))
        }
      </Loaded>
    </>
  );
}
