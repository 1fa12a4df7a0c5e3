/** Whatever has not ended, once nothing more is being sent. The backlog of tasks waits for nobody. */
export const LEFTOVERS = `
  SELECT format('run %s is %s', id, status) AS what FROM runs WHERE finished_at IS NULL
  UNION ALL SELECT format('node %s is %s', id, status) FROM nodes n
    WHERE finished_at IS NULL AND status <> 'held' AND NOT EXISTS (
      SELECT FROM blockers JOIN nodes b ON b.id = blocker_id WHERE node_id = n.id AND b.status = 'failed')
  UNION ALL SELECT format('mission %s is %s', id, status) FROM missions
    WHERE status IN ('draft', 'running', 'paused')
  UNION ALL SELECT format('schedule %s is still due', id) FROM schedules WHERE next_at IS NOT NULL
  UNION ALL SELECT format('occurrence %s is open', id) FROM occurrences WHERE next_at IS NOT NULL
  UNION ALL SELECT format('approval %s is pending', id) FROM approvals WHERE status = 'pending'
  UNION ALL SELECT format('reservation %s is held', id) FROM reservations
  UNION ALL SELECT format('budget %s holds %s', id, held) FROM budgets WHERE held > 0
  UNION ALL SELECT format('delivery %s is pending', id) FROM deliveries WHERE status = 'pending'
  UNION ALL SELECT format('event %s is in the inbox', key) FROM inbox WHERE event IS NOT NULL`;
