/** Runs a job for the latest request only. Requests that come while it runs make it run once more. */
export class Latest {
  private isWanted = false;
  private running: Promise<void> | undefined;

  constructor(private readonly job: () => Promise<void>) {}

  /** It resolves once no request is left. */
  request(): Promise<void> {
    this.isWanted = true;
    this.running ??= this.work();
    return this.running;
  }

  private async work(): Promise<void> {
    while (this.isWanted) {
      this.isWanted = false;
      await this.job();
    }
    this.running = undefined;
  }
}
