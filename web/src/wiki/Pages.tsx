import { useInfiniteQuery } from '@tanstack/react-query';
import { BookOpen, Plus, Waypoints } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import { PlaceBadge } from '../knowledge/place';
import { Searchable } from '../knowledge/Searchable';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { byline } from './links';
import { pagesQuery } from './queries';

export default function Pages() {
  const wiki = useInfiniteQuery(pagesQuery);
  const pages = itemsOf(wiki.data);
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/wiki/new">
      New page
    </LinkButton>
  );
  return (
    <Page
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
                    icon={BookOpen}
                    name={page.title}
                    badges={<PlaceBadge {...page} />}
                    detail={byline(page)}
                  >
                    <OpenButton href={`/wiki/${page.id}`} name={page.title} />
                  </RecordRow>
                ))}
              </ul>
              <MoreButton query={wiki}>Show more pages</MoreButton>
            </Searchable>
          )
        }
      </Loaded>
    </Page>
  );
}
