// A task list that uses most of what a host offers.

import { App, applyDocumentTheme } from '@modelcontextprotocol/ext-apps';

interface Task {
  title: string;
  done: boolean;
}

const app = new App({ name: 'tasks', version: '1.0.0' }, { tools: {} });
const find = <T extends HTMLElement>(selector: string): T => document.querySelector(selector) as T;
const say = (text: string): void => find('#status').replaceChildren(text);
let tasks: Task[] = [];

const clear = Object.assign(document.createElement('button'), {
  textContent: 'Clear done',
  className: 'clear',
});
const count = document.createElement('span');
find('task-count').attachShadow({ mode: 'open' }).append(count, ' ', clear);

function row(task: Task): HTMLElement {
  const box = Object.assign(document.createElement('input'), { type: 'checkbox', checked: task.done });
  box.onchange = () => {
    task.done = box.checked;
    show(tasks);
  };
  const label = document.createElement('label');
  label.append(box, task.title);
  const item = document.createElement('li');
  item.append(label);
  return item;
}

function show(shown: Task[]): void {
  tasks = shown;
  const open = tasks.filter(({ done }) => !done).length;
  find('#tasks').replaceChildren(...tasks.map(row));
  count.textContent = `${open} open`;
  app.updateModelContext({ structuredContent: { open } }).catch(() => {});
}

const tasksIn = (result: { structuredContent?: unknown }): Task[] =>
  (result.structuredContent as { tasks?: Task[] } | undefined)?.tasks ?? tasks;

const failed = (error: Error): void => say(`Failed: ${error.message}`);
const onClick = (selector: string, act: () => Promise<unknown>): void =>
  find(selector).addEventListener('click', () => act().catch(failed));

find('#add').addEventListener('submit', (event) => {
  event.preventDefault();
  const [title, priority] = ['#title', '#priority'].map((field) => find<HTMLInputElement>(field).value);
  app
    .callServerTool({ name: 'add_task', arguments: { title, priority } })
    .then((it) => show(tasksIn(it)), failed);
});
clear.onclick = () => show(tasks.filter(({ done }) => !done));
find('#help').onmouseenter = () => say('Opens the manual');
onClick('#help', () => app.openLink({ url: 'https://tasks.test/manual' }));
onClick('#ask', () => app.sendMessage({ role: 'user', content: [{ type: 'text', text: 'What is next?' }] }));
onClick('#expand', async () => say(`Shown ${(await app.requestDisplayMode({ mode: 'fullscreen' })).mode}`));
onClick('#export', () => {
  const resource = { uri: 'file:///tasks.json', text: JSON.stringify(tasks) };
  return app.downloadFile({ contents: [{ type: 'resource', resource }] });
});
onClick('#suggest', async () => {
  const [style] = (await app.readServerResource({ uri: 'tasks://style' })).contents;
  const text = `Suggest a task. ${style && 'text' in style ? style.text : ''}`;
  const { content } = await app.createSamplingMessage({
    messages: [{ role: 'user', content: { type: 'text', text } }],
    maxTokens: 50,
  });
  say(`Try: ${content.type === 'text' ? content.text : ''}`);
});

app.registerTool('count_tasks', { description: 'How many tasks are shown' }, () => ({
  content: [{ type: 'text', text: String(tasks.length) }],
}));
app.ontoolinput = ({ arguments: input }) => find('h1').replaceChildren(String(input?.list ?? 'Tasks'));
app.ontoolresult = (result) => show(tasksIn(result));
app.ontoolcancelled = ({ reason }) => say(`Cancelled: ${reason}`);
app.onhostcontextchanged = ({ theme }) => theme && applyDocumentTheme(theme);

await app.connect();
applyDocumentTheme(app.getHostContext()?.theme ?? 'light');
