import { load, save } from '../lib/saved';

export type Theme = 'system' | 'light' | 'dark';

export function savedTheme(): Theme {
  return load<Theme>('theme') ?? 'system';
}

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
}

export function chooseTheme(theme: Theme): void {
  save('theme', theme);
  applyTheme(theme);
}
