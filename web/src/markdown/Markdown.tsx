// Markdown becomes React elements, never an HTML string, so a model's text cannot become markup.
import './markdown.css';
import type { MarkedToken, Token, Tokens } from 'marked';
import { createElement, Fragment, memo, type ReactNode, useDeferredValue, useState } from 'react';
import { Link } from 'wouter';
import { Boundary } from '../ui/Boundary';
import { growingParser, parse } from './blocks';
import { CodeBlock } from './CodeBlock';

interface Props {
  text: string;
  /** More text will be added at its end. */
  growing: boolean;
}

export function Markdown({ text, growing }: Props) {
  return (
    <div className="markdown">
      <Boundary fallback={<p className="verbatim">{text}</p>}>
        <Blocks text={useDeferredValue(text)} growing={growing} />
      </Boundary>
    </div>
  );
}

const Blocks = memo(function Blocks({ text, growing }: Props) {
  const [parseMore] = useState(growingParser);
  const blocks = growing ? parseMore(text) : parse(text);
  return blocks.map((token, place) => <Block key={place} token={token} />);
});

const Block = memo(function Block({ token }: { token: Token }) {
  return render(token as MarkedToken);
});

function renderAll(tokens: Token[]): ReactNode {
  return tokens.map((token, place) => (
    <Fragment key={place}>{render(token as MarkedToken)}</Fragment>
  ));
}

function render(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'paragraph':
      return <p dir="auto">{renderAll(token.tokens)}</p>;
    case 'heading':
      // The chat's title is the page's h1.
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, renderAll(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return createElement(token.type, null, renderAll(token.tokens));
    case 'br':
    case 'hr':
      return createElement(token.type);
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0]} />;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'list':
      return renderList(token);
    case 'table':
      return renderTable(token);
    case 'link':
      return renderLink(token.href, renderAll(token.tokens));
    case 'image':
      // Loading it would send its address, and whatever the model put there, to another host.
      return renderLink(token.href, `Image: ${token.text || token.href}`);
    case 'text':
      return token.tokens ? renderAll(token.tokens) : decodeEntities(token.text);
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? <p className="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return null;
  }
}

function renderLink(href: string, label: ReactNode): ReactNode {
  const path = href.startsWith(location.origin) ? href.slice(location.origin.length) : href;
  if (/^\/(documents|wiki|workflows\/runs)\/[\w-]+(\?|$)/.test(path))
    return <Link href={path}>{label}</Link>;
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function renderList(list: Tokens.List): ReactNode {
  const items = list.items.map((item, place) => (
    <li key={place} className={item.task ? 'task' : undefined}>
      {item.task && <input type="checkbox" checked={item.checked} disabled aria-label="Done" />}
      {renderAll(item.tokens)}
    </li>
  ));
  return list.ordered ? <ol start={Number(list.start)}>{items}</ol> : <ul>{items}</ul>;
}

function renderTable(table: Tokens.Table): ReactNode {
  const renderRow = (Cell: 'th' | 'td', cells: Tokens.TableCell[]) =>
    cells.map((cell, place) => (
      <Cell key={place} style={{ textAlign: cell.align ?? undefined }}>
        {renderAll(cell.tokens)}
      </Cell>
    ));
  return (
    <div className="table-frame" tabIndex={0}>
      <table>
        <thead>
          <tr>{renderRow('th', table.header)}</tr>
        </thead>
        <tbody>
          {table.rows.map((row, place) => (
            <tr key={place}>{renderRow('td', row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function decodeEntities(text: string): string {
  return text.replace(
    /&#?\w+;/g,
    (entity) => new DOMParser().parseFromString(entity, 'text/html').body.textContent || ' ',
  );
}
