// Light or dark: the system's choice, until the reader makes one.
import { withStorage } from '../ui/storage';

const system = matchMedia('(prefers-color-scheme: dark)');
const KEY = 'ptxstat-theme';

function systemTheme(): string {
  return system.matches ? 'dark' : 'light';
}

export function followTheme(): void {
  const apply = () => {
    document.documentElement.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? systemTheme();
  };
  system.addEventListener('change', apply);
  apply();
}

export function toggleTheme(): void {
  const theme = document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => (theme === systemTheme() ? storage.removeItem(KEY) : storage.setItem(KEY, theme)));
}
