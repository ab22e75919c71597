using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Zoned
{
    /// <summary>
    /// All of the game's code runs from this queue, between messages. A callback therefore sees whole
    /// frames, and can neither throw into the client's work nor call back into the middle of it.
    /// </summary>
    internal sealed class Dispatcher
    {
        private readonly Queue<Action> queue = new(64);
        private readonly List<Exception> unheard = new();

        /// <summary>Whether the game's code is running from the queue.</summary>
        public bool IsDraining { get; private set; }

        public Action<Exception>? Failed { get; set; }

        public void Post(Action action) => queue.Enqueue(action);

        /// <summary>From a callback it does nothing, because the drain under way will get to the rest.</summary>
        public void Drain()
        {
            if (IsDraining)
            {
                return;
            }
            IsDraining = true;
            while (queue.Count > 0)
            {
                try
                {
                    queue.Dequeue()();
                }
                catch (Exception error)
                {
                    Report(error);
                }
            }
            IsDraining = false;
        }

        public void Report(Exception error)
        {
            if (Failed == null)
            {
                unheard.Add(error);
                return;
            }
            try
            {
                Failed(error);
            }
            catch (Exception another)
            {
                unheard.Add(another);
            }
        }

        /// <summary>Throws what callbacks threw and nobody was told of.</summary>
        public void ThrowUnheard()
        {
            if (unheard.Count == 0)
            {
                return;
            }
            var error = unheard.Count == 1 ? unheard[0] : new AggregateException(unheard);
            unheard.Clear();
            ExceptionDispatchInfo.Capture(error).Throw();
        }
    }

    /// <summary>An event. Unlike a multicast delegate, it calls the other handlers when one throws.</summary>
    internal sealed class Signal<T>
    {
        private readonly Dispatcher dispatcher;
        private readonly Action deliver;
        private readonly Queue<T> arguments = new(16);

        /// <summary>It is replaced and never changed, so that a handler may add or remove handlers.</summary>
        private List<Action<T>> handlers = new();

        public Signal(Dispatcher dispatcher)
        {
            this.dispatcher = dispatcher;
            deliver = Deliver;
        }

        public void Add(Action<T> handler) => handlers = new List<Action<T>>(handlers) { handler };

        public void Remove(Action<T> handler)
        {
            handlers = new List<Action<T>>(handlers);
            handlers.Remove(handler);
        }

        public void Post(T argument)
        {
            arguments.Enqueue(argument);
            dispatcher.Post(deliver);
        }

        private void Deliver()
        {
            var argument = arguments.Dequeue();
            foreach (var handler in handlers)
            {
                try
                {
                    handler(argument);
                }
                catch (Exception error)
                {
                    dispatcher.Report(error);
                }
            }
        }
    }
}
