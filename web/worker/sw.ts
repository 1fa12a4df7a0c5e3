// Shows notifications, which phones allow only from here, and leads from one to its page.
// It handles no request and stores nothing, so it can neither keep private data nor serve an old app.

export {};
declare const self: ServiceWorkerGlobalScope;

interface Alert {
  title: string;
  body: string;
  /** The page that it is about. A newer one for the same page takes its place. */
  path: string;
}

const windows = () => self.clients.matchAll({ type: 'window', includeUncontrolled: true });
const isAt = (client: WindowClient, path: string) => client.url === new URL(path, self.origin).href;

async function show({ title, body, path }: Alert) {
  if ((await windows()).some((client) => client.focused && isAt(client, path))) return;
  for (const older of await self.registration.getNotifications({ tag: path })) older.close();
  await self.registration.showNotification(title, { body, tag: path, icon: '/icons/192.png' });
}

async function open(path: string) {
  const there = (await windows()).find((client) => isAt(client, path));
  await (there ? there.focus() : self.clients.openWindow(path));
}

self.addEventListener('install', () => void self.skipWaiting());
self.addEventListener('message', (event) => event.waitUntil(show(event.data as Alert)));
self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.tag));
});
