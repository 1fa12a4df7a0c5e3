import './missions.css';
import { useQuery } from '@tanstack/react-query';
import { Target } from 'lucide-react';
import { Link } from 'wouter';
import { useCanWrite } from '../account/me';
import { StatusBadge } from '../ui/Status';
import { MainButton } from './Controls';
import { chatMissionQuery } from './queries';

/** Tops a mission's root chat, for its owner. */
export default function MissionBanner({ chatId }: { chatId: string }) {
  const mission = useQuery(chatMissionQuery(chatId)).data;
  const canWrite = useCanWrite();
  if (!mission) return null;
  return (
    <section className="mission-banner row" aria-label="Mission">
      <Target />
      <Link className="truncate" href={`/missions/${mission.id}`}>
        {mission.title}
      </Link>
      <StatusBadge status={mission.status} />
      <span className="grow" />
      {canWrite && <MainButton mission={mission} />}
    </section>
  );
}
