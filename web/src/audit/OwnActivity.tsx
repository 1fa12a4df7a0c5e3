import { Entries } from './AuditLog';

export default function OwnActivity() {
  return <Entries own />;
}
