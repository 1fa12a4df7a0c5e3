import { useInfiniteQuery } from '@tanstack/react-query';
import { BookOpen, Plus, Waypoints } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { KnowledgeFrame } from '../knowledge/KnowledgeFrame';
import { PlaceBadge } from '../knowledge/place';
import { Searchable } from '../knowledge/Searchable';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Emblem, Empty, RecordRow } from '../ui/Page';
import { byline } from './links';
import { pagesQuery } from './queries';

export function Pages() {
  const wiki = useInfiniteQuery(pagesQuery);
  const pages = wiki.data?.pages.flatMap(({ items }) => items) ?? [];
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/wiki/new">
      New page
    </LinkButton>
  );
  return (
    <KnowledgeFrame
      title="Wiki"
      intro="Linked pages that people and agents both write."
      action={
        pages.length > 0 && (
          <div className="row wrap">
            <LinkButton icon={Waypoints} href="/wiki/graph">
              Graph
            </LinkButton>
            {add}
          </div>
        )
      }
    >
      <Loaded query={wiki}>
        {() =>
          pages.length === 0 ? (
            <Empty
              title="No pages yet"
              intro="Write down how things are done here, or ask an agent to."
              action={add}
            />
          ) : (
            <Searchable kind="page" label="Search the wiki">
              <ul className="records">
                {pages.map((page) => (
                  <RecordRow
                    key={page.id}
                    picture={
                      <Emblem>
                        <BookOpen />
                      </Emblem>
                    }
                    name={page.title}
                    badges={<PlaceBadge {...page} />}
                    detail={byline(page)}
                  >
                    <LinkButton small href={`/wiki/${page.id}`}>
                      Open
                    </LinkButton>
                  </RecordRow>
                ))}
              </ul>
              <MoreButton query={wiki}>Show more pages</MoreButton>
            </Searchable>
          )
        }
      </Loaded>
    </KnowledgeFrame>
  );
}
