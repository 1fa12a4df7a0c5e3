import './knowledge.css';
import { DocumentPage } from './DocumentPage';
import { Documents } from './Documents';

export default function DocumentsSection({ params: { id } }: { params: { id?: string } }) {
  return id ? <DocumentPage key={id} id={id} /> : <Documents />;
}
