import './bird.css';

/** A quail, drawn in a box of 32 by 32. */
function Quail() {
  return (
    <>
      <path
        fill="currentColor"
        d="M2.5 15H16v-2.2a4.75 4.75 0 0 1 9.2-1.65L29 12.9l-3.5 1.5v.6a11.5 11.5 0 0 1-23 0Z"
      />
      <path className="bird-line" d="M20.4 8.5c-.3-3 .9-4.8 3.2-4.8M12 26v4h2M17 26v4h2" />
      <circle fill="currentColor" cx="24.3" cy="4.5" r="1.7" />
      <circle className="bird-eye" cx="21.9" cy="12.3" r="1.05" />
      <path className="bird-wing" d="M7.5 17.2h11.6a5.9 5.9 0 0 1-11.6 0Z" />
    </>
  );
}

export function Logo() {
  return (
    <span className="logo">
      <svg viewBox="0 0 32 32" aria-hidden>
        <Quail />
      </svg>
      Covey
    </span>
  );
}

/** A covey out walking: the picture for welcomes and empty pages. */
export function Flock() {
  return (
    <svg className="flock" viewBox="0 0 78 32" aria-hidden>
      <g className="plume-2" transform="translate(3 14.6) scale(.52)">
        <Quail />
      </g>
      <g className="plume-1" transform="translate(21 10.3) scale(.66)">
        <Quail />
      </g>
      <g className="plume-0" transform="translate(44)">
        <Quail />
      </g>
    </svg>
  );
}

const PLUMES = 5;

/** An agent's picture. Its id picks the colour. */
export function Avatar({ id, size = 'medium' }: { id: string; size?: 'small' | 'medium' }) {
  const hash = [...id].reduce((hash, letter) => (hash * 3 + letter.charCodeAt(0)) % 101, 0);
  return (
    <svg className={`avatar ${size} plume-${hash % PLUMES}`} viewBox="-6.5 -6 44 44" aria-hidden>
      <Quail />
    </svg>
  );
}
