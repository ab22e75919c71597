using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>Tells the game of objects as they are bound, changed and unbound, and audits the result.</summary>
    internal sealed class Binders
    {
        /// <summary>A view fills over several frames, so an audit waits until it has been still this long.</summary>
        private const double SettleMs = 2000;

        private readonly LevelObjects objects;
        private readonly Dispatcher dispatcher;
        private readonly Signals signals;
        private readonly List<Subscription> subscriptions = new();
        private double auditDueMs = double.PositiveInfinity;
        private string lastAudit = "";

        public Binders(LevelObjects objects, Dispatcher dispatcher, Signals signals)
        {
            this.objects = objects;
            this.dispatcher = dispatcher;
            this.signals = signals;
        }

        public void Add(ILevelObjectBinder binder)
        {
            if (subscriptions.Exists(subscription => subscription.Binder == binder))
            {
                return;
            }
            var added = new Subscription(binder);
            subscriptions.Add(added);
            foreach (var bound in objects.Bound.Values)
            {
                Tell(added, null, bound);
            }
        }

        public void Remove(ILevelObjectBinder binder)
        {
            var found = subscriptions.Find(subscription => subscription.Binder == binder);
            if (found != null)
            {
                found.IsActive = false;
                subscriptions.Remove(found);
            }
        }

        /// <summary>Announces those of the last rebindings that leave an object bound, or else the others.</summary>
        public void Announce(bool stillBound, double localMs)
        {
            foreach (var rebinding in objects.Rebindings)
            {
                if (stillBound != (rebinding.After != null))
                {
                    continue;
                }
                var signal = rebinding switch
                {
                    { After: null } => signals.ObjectUnbound,
                    { Before: null } => signals.ObjectBound,
                    _ => signals.ObjectChanged,
                };
                signal.Post(rebinding.After ?? rebinding.Before!);
                foreach (var subscription in subscriptions)
                {
                    Tell(subscription, rebinding.Before, rebinding.After);
                }
                if (signal != signals.ObjectChanged)
                {
                    auditDueMs = localMs + SettleMs;
                }
            }
        }

        public void Poll(double localMs)
        {
            if (localMs >= auditDueMs)
            {
                Audit();
            }
        }

        public BindingAudit Audit()
        {
            auditDueMs = double.PositiveInfinity;
            var audit = new BindingAudit(objects);
            if (audit.ToString() != lastAudit)
            {
                lastAudit = audit.ToString();
                signals.BindingAudited.Post(audit);
            }
            return audit;
        }

        private void Tell(Subscription subscription, LevelObject? before, LevelObject? after)
        {
            if (after == null)
            {
                Post(subscription, binder => binder.Unbound(before!));
            }
            else if (before != null)
            {
                Post(subscription, binder => binder.Changed(after, before));
            }
            else
            {
                Post(subscription, binder => binder.Bound(after));
                if (after.IsResolved)
                {
                    Post(subscription, binder => binder.Resolved(after));
                }
            }
        }

        private void Post(Subscription subscription, Action<ILevelObjectBinder> call) => dispatcher.Post(() =>
        {
            if (subscription.IsActive)
            {
                call(subscription.Binder);
            }
        });

        private sealed class Subscription
        {
            public Subscription(ILevelObjectBinder binder)
            {
                Binder = binder;
            }

            public ILevelObjectBinder Binder { get; }

            /// <summary>Once it is false, calls that are still queued are dropped.</summary>
            public bool IsActive { get; set; } = true;
        }
    }
}
