import { KnowledgeFrame } from '../knowledge/KnowledgeFrame';

export default function Memories() {
  return <KnowledgeFrame title="Memory" />;
}
