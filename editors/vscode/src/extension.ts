import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { commands, type ExtensionContext, type LogOutputChannel, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

const LANGUAGES = ["cuda-cpp", "cpp", "c"];
const VERSION_TIMEOUT_MS = 10_000;

let client: LanguageClient | undefined;

/** The last start or stop that was asked for. Each waits for the one before, so that one server runs at a time. */
let pending = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("cudalint", { log: true });
  const restart = () => {
    pending = pending
      .then(stop)
      .then(() => start(log))
      .catch((error: unknown) => {
        log.error(String(error));
        void offerSettings('cudalint did not start. The Output panel says why, under "cudalint".');
      });
    return pending;
  };
  context.subscriptions.push(
    log,
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("cudalint")) {
        void restart();
      }
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return pending.then(stop);
}

async function start(log: LogOutputChannel): Promise<void> {
  const settings = workspace.getConfiguration("cudalint");
  const command = settings.get("path", "").trim() || "cudalint";
  const args = ["--lsp", ...settings.get<string[]>("arguments", [])];

  const problem = await whyItCannotRun(command, args);
  if (problem !== undefined) {
    log.error(problem);
    void offerSettings(problem);
    return;
  }

  const documentSelector = LANGUAGES.flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ scheme, language })),
  );
  client = new LanguageClient("cudalint", "cudalint", { command, args }, { documentSelector, outputChannel: log });
  await client.start();
}

async function stop(): Promise<void> {
  const stopping = client;
  client = undefined;
  // This fails if the server never started, or is late to answer. The client ends its process either way.
  await stopping?.dispose().catch(() => undefined);
}

/** Tries the command line with `--version` last, which also catches an unknown option or a cudalint without `--lsp`. */
async function whyItCannotRun(command: string, args: string[]): Promise<string | undefined> {
  try {
    await promisify(execFile)(command, [...args, "--version"], { timeout: VERSION_TIMEOUT_MS });
    return undefined;
  } catch (error) {
    const { code, message, stderr } = error as NodeJS.ErrnoException & { stderr?: string };
    return code === "ENOENT"
      ? `"${command}" was not found. Install cudalint, or set cudalint.path to its absolute path.`
      : `"${command}" could not be run: ${stderr?.split("\n")[0] || message}`;
  }
}

async function offerSettings(message: string): Promise<void> {
  if (await window.showErrorMessage(message, "Open Settings")) {
    await commands.executeCommand("workbench.action.openSettings", "cudalint");
  }
}
