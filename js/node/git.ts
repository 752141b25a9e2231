// The hook `remote`, for git repositories. It runs the machine's git, with the user's own logins and ssh settings.

import { execFile } from "node:child_process";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { fault } from "../fault.ts";
import type { Checkout, HookContext, RemoteRequest } from "../hooks.ts";
import { gitEnvironment, SETTINGS } from "./checkout.ts";
import { readFile } from "./disk.ts";

/** The limit for each step. */
const TIMEOUT_MILLISECONDS = 120_000;

/** Fewer than the ten unfinished logins at which sshd starts to drop connections. */
const lanes: Promise<unknown>[] = Array.from({ length: 8 }, () => Promise.resolve());

const FAILURES: [code: string, complaint: RegExp][] = [
  ["remote-login-refused", /Authentication failed|could not read (Username|Password)|Permission denied|error: 40[13]/],
  ["remote-not-found", /not found|couldn't find remote ref|not our ref|does not appear to be a git|is this a git/],
  ["remote-unreachable", /Could not resolve|Failed to connect|Connection refused/],
];

/** Settings go into the environment, which other users cannot read as they can a process's arguments. */
function environment({ url, authorization, confined }: RemoteRequest): NodeJS.ProcessEnv {
  const settings = [
    // The files must be the same on every machine, since a lock file pins their hash.
    ["core.autocrlf", "false"],
    ["core.eol", "lf"],
    ["core.symlinks", "true"],
    ...(authorization ? [[`http.${url}.extraHeader`, `Authorization: ${authorization}`]] : []),
    // git would send that header to wherever it is redirected.
    ...(authorization || confined ? [["http.followRedirects", "false"]] : []),
  ];
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const variables = settings.flatMap(([key, value], index): [string, string | undefined][] => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return gitEnvironment({
    ...Object.fromEntries(variables),
    GIT_CONFIG_COUNT: String(first + settings.length),
    // A repository on another machine may not have a submodule on this one.
    GIT_ALLOW_PROTOCOL: url.startsWith("file:") ? "file:git:http:https:ssh" : "git:http:https:ssh",
    GIT_TERMINAL_PROMPT: "0",
    GIT_LFS_SKIP_SMUDGE: "1",
  });
}

/** All that lies below `top`, less git's own files. */
export function readCheckout(top: string, commit: string): Checkout {
  const files = new Map<string, Uint8Array>();
  const links: [string, string][] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of readdirSync(join(top, folder), { withFileTypes: true })) {
      const path = folder + entry.name;
      if (entry.name === ".git") continue;
      if (entry.isDirectory()) folders.push(`${path}/`);
      else if (entry.isSymbolicLink()) links.push([path, readlinkSync(join(top, path))]);
      else
        files.set(
          path,
          readFile(join(top, path), () => path),
        );
    }
  }
  return { files, links: Object.fromEntries(links), commit };
}

type Git = (...args: string[]) => Promise<string>;

function gitIn(cwd: string, request: RemoteRequest, signal?: AbortSignal): Git {
  const options = { cwd, env: environment(request), signal, timeout: TIMEOUT_MILLISECONDS };
  return (...args) =>
    new Promise<string>((resolve, reject) => {
      execFile("git", [...SETTINGS, ...args], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout.trim());
        if (error.code === "ENOENT") return reject(fault("remote-program-missing", "git is not installed"));
        if (error.killed) return reject(fault("remote-timeout", "git did not finish in time"));
        const [code = "remote-failed"] = FAILURES.find(([, complaint]) => complaint.test(stderr)) ?? [];
        reject(fault(code, stderr.trim().split("\n", 1)[0] || `\`git ${args[0]}\` failed`));
      }).stdin?.end();
    });
}

async function checkOut(request: RemoteRequest, cwd: string, run: Git): Promise<Checkout> {
  const wanted = request.commit ?? request.ref ?? "HEAD";
  const revision = await run("fetch", "--quiet", "--depth=1", "--no-tags", "--", "origin", wanted).then(
    () => "FETCH_HEAD",
    async (error: unknown) => {
      // No server gives a commit by a short name, and some give none that is not the tip of a ref.
      if (!/^[0-9a-f]{7,40}$/.test(wanted)) throw error;
      await run("fetch", "--quiet", "--tags", "origin");
      return wanted;
    },
  );
  await run("checkout", "--quiet", "--detach", revision);
  if (!request.skipSubmodules && existsSync(join(cwd, ".gitmodules"))) {
    if (request.confined)
      throw fault("remote-denied", "it has submodules, whose URLs cannot be held to the allowed prefixes here");
    await run("submodule", "--quiet", "update", "--init", "--recursive");
  }
  return readCheckout(cwd, await run("rev-parse", "HEAD"));
}

/** Does `work` in a new repository whose `origin` is the request's, once a lane is free. */
function inScratchRepository<T>(
  request: RemoteRequest,
  signal: AbortSignal | undefined,
  work: (cwd: string, run: Git) => Promise<T>,
): Promise<T> {
  const result = Promise.resolve(lanes.shift()).then(async () => {
    const cwd = await mkdtemp(join(tmpdir(), "overseal-"));
    try {
      const run = gitIn(cwd, request, signal);
      await run("init", "--quiet", "--template=");
      await run("remote", "add", "--", "origin", request.url);
      return await work(cwd, run);
    } finally {
      await rm(cwd, { recursive: true, force: true, maxRetries: 3 });
    }
  });
  lanes.push(Promise.allSettled([result]).then(() => {}));
  return result;
}

/** Fetches one commit of a repository, with its submodules. It keeps no cache. */
export async function git(request: RemoteRequest, { signal }: HookContext = {}): Promise<Checkout | undefined> {
  if (request.kind !== "git") return undefined;
  return inScratchRepository(request, signal, (cwd, run) => checkOut(request, cwd, run));
}

git.tags = async (request: RemoteRequest, { signal }: HookContext = {}): Promise<string[]> => {
  const listing = await inScratchRepository(request, signal, (_, run) =>
    run("ls-remote", "--tags", "--refs", "origin"),
  );
  return Array.from(listing.matchAll(/\trefs\/tags\/(.*)/g), ([, name = ""]) => name);
};
