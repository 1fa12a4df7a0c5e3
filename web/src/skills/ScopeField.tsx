import { PlaceField } from '../knowledge/place';
import type { Bound } from '../ui/Field';

export function ScopeField(field: Bound) {
  return (
    <PlaceField label="For" hint="A private skill is never used in a shared chat." {...field} />
  );
}
