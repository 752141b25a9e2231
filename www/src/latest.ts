/** Wraps `job` so that it never runs twice at once. Calls made meanwhile lead to one more run, which all wait for. */
export function latest(job: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let wanted = false;
  async function drain(): Promise<void> {
    // The caller may be in the middle of a change of state, and the job may call again at once.
    await Promise.resolve();
    try {
      while (wanted) {
        wanted = false;
        await job();
      }
    } finally {
      running = undefined;
    }
  }
  return () => {
    wanted = true;
    return (running ??= drain());
  };
}
