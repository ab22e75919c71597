using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned
{
    /// <summary>Tasks that wait for something, and are tested at the end of each poll.</summary>
    internal sealed class Waiters
    {
        private readonly List<Waiter> waiters = new();

        /// <summary>The test returns null to go on waiting.</summary>
        public Task<Result> Add(Func<Result?> test, CancellationToken cancellation, Action? onCancelled = null)
        {
            var waiter = new Waiter(test, onCancelled, cancellation);
            if (!waiter.TryFinish())
            {
                waiters.Add(waiter);
            }
            return waiter.Completion.Task;
        }

        /// <summary>
        /// Call it from the dispatcher, since tests and continuations are the game's code. They may add waiters.
        /// </summary>
        public void Test()
        {
            int index = 0;
            while (index < waiters.Count)
            {
                if (waiters[index].TryFinish())
                {
                    waiters.RemoveAt(index);
                }
                else
                {
                    index++;
                }
            }
        }

        private sealed class Waiter
        {
            private readonly Func<Result?> test;
            private readonly Action? onCancelled;
            private readonly CancellationToken cancellation;

            public Waiter(Func<Result?> test, Action? onCancelled, CancellationToken cancellation)
            {
                this.test = test;
                this.onCancelled = onCancelled;
                this.cancellation = cancellation;
            }

            public TaskCompletionSource<Result> Completion { get; } = new();

            public bool TryFinish()
            {
                try
                {
                    if (cancellation.IsCancellationRequested)
                    {
                        onCancelled?.Invoke();
                        return Completion.TrySetCanceled(cancellation);
                    }
                    return test() is { } result && Completion.TrySetResult(result);
                }
                catch (Exception error)
                {
                    return Completion.TrySetException(error);
                }
            }
        }
    }
}
