/** Wraps `job` so that it never runs twice at once. Calls made meanwhile lead to one more run. */
export function latest(job: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  async function drain(): Promise<void> {
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await job();
      }
    } finally {
      running = false;
    }
  }
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
