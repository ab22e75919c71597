using System.Collections.Generic;
using System.Linq;

namespace Zoned
{
    /// <summary>Gives level objects their looks. Hand one to <see cref="ZonedClient.AddBinder"/>.</summary>
    public interface ILevelObjectBinder
    {
        /// <summary>An object has come into view, or has respawned there.</summary>
        void Bound(LevelObject levelObject);

        /// <summary>
        /// It follows <see cref="Bound"/> if the content has the object's definition. A reload of the
        /// content unbinds every object, and binds and resolves it anew.
        /// </summary>
        void Resolved(LevelObject levelObject);

        /// <summary>Its state, value, revision, stamp or respawn time is new.</summary>
        void Changed(LevelObject levelObject, LevelObject before);

        /// <summary>It was taken, or has left the view. The event that says who took it has come already.</summary>
        void Unbound(LevelObject levelObject);
    }

    public readonly struct BindingStatus
    {
        internal BindingStatus(int bound, int resolved)
        {
            Bound = bound;
            Resolved = resolved;
        }

        /// <summary>How many objects are in view and present.</summary>
        public int Bound { get; }

        /// <summary>How many of those have their definition in the content.</summary>
        public int Resolved { get; }
    }

    /// <summary>Says which objects cannot be shown, since nothing else would.</summary>
    public sealed class BindingAudit
    {
        internal BindingAudit(LevelObjects objects)
        {
            Status = objects.Status;
            var missing = objects.Bound.Values.Where(bound => !bound.IsResolved).Select(bound => bound.DefinitionKey)
                .Distinct().ToList();
            missing.Sort(string.CompareOrdinal);
            MissingDefinitions = missing;
        }

        public BindingStatus Status { get; }

        /// <summary>The keys that bound objects name and the content lacks, in order.</summary>
        public IReadOnlyList<string> MissingDefinitions { get; }

        public override string ToString() => $"{Status.Bound} objects are bound and {Status.Resolved} resolved"
            + (MissingDefinitions.Count > 0 ? $"; the content lacks {string.Join(", ", MissingDefinitions)}" : "");
    }
}
