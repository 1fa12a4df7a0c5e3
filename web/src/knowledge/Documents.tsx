import { useInfiniteQuery } from '@tanstack/react-query';
import { FileText, Globe, Upload } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import type { KnowledgeDocument } from '../api/types';
import { useFileDrop } from '../chat/composer/uploads';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { AddressDialog, UploadDialog } from './AddDialogs';
import { DeleteDocument } from './Controls';
import { PlaceBadge } from './place';
import { documentsQuery } from './queries';
import { Searchable } from './Searchable';
import { describe, Status } from './Status';

export default function Documents() {
  const documents = useInfiniteQuery(documentsQuery);
  const canWrite = useCanWrite();
  const [files, setFiles] = useState<File[]>();
  const [addsAddress, setAddsAddress] = useState(false);
  useFileDrop((dropped) => canWrite && setFiles([...dropped]));

  const add = canWrite && (
    <div className="row wrap">
      <Button icon={Globe} onClick={() => setAddsAddress(true)}>
        Add a web page
      </Button>
      <Button tone="primary" icon={Upload} onClick={() => setFiles([])}>
        Upload
      </Button>
    </div>
  );
  const isEmpty = !documents.data?.pages[0]?.items.length;
  return (
    <Page
      title="Documents"
      intro="Agents answer from these, and cite them."
      action={!isEmpty && add}
    >
      <Loaded query={documents}>
        {({ pages }) =>
          isEmpty ? (
            <Empty
              title="No documents yet"
              intro="Drop PDF, Word, Markdown, text, HTML or CSV files here, or give an address."
              action={add}
            />
          ) : (
            <Searchable kind="document" label="Search the documents">
              <ul className="records">
                {pages
                  .flatMap(({ items }) => items)
                  .map((document) => (
                    <DocumentRow key={document.id} document={document} />
                  ))}
              </ul>
              <MoreButton query={documents}>Show older documents</MoreButton>
            </Searchable>
          )
        }
      </Loaded>
      {files && <UploadDialog files={files} onFiles={setFiles} />}
      {addsAddress && <AddressDialog onClose={() => setAddsAddress(false)} />}
    </Page>
  );
}

function DocumentRow({ document }: { document: KnowledgeDocument }) {
  return (
    <RecordRow
      icon={document.url ? Globe : FileText}
      name={document.title}
      badges={
        <>
          <PlaceBadge {...document} />
          <Status {...document} />
        </>
      }
      detail={document.error ?? [describe(document), document.note].filter(Boolean).join(' · ')}
    >
      <OpenButton href={`/documents/${document.id}`} name={document.title} />
      {document.may_change && <DeleteDocument document={document} />}
    </RecordRow>
  );
}
