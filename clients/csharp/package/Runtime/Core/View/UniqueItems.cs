using System;
using System.Collections.Generic;
using System.Linq;

namespace Zoned
{
    /// <summary>One of the player's unique items. A change makes a new instance.</summary>
    public sealed class Item
    {
        internal Item(JsonValue json)
        {
            Id = json["id"].AsString();
            Kind = json["kind"].AsString();
            string data = json["data"].AsString();
            Data = data.Length > 0 ? JsonValue.Parse(data) : JsonValue.Null;
            if (Id.Length == 0)
            {
                throw new FormatException("an item has no id");
            }
        }

        public string Id { get; }

        public string Kind { get; }

        /// <summary>The game's own data.</summary>
        public JsonValue Data { get; }
    }

    public sealed class ItemChanges
    {
        internal ItemChanges(IReadOnlyList<Item> changed, IReadOnlyList<Item> removed)
        {
            Changed = changed;
            Removed = removed;
        }

        /// <summary>Each is new, or replaces the item of its id.</summary>
        public IReadOnlyList<Item> Changed { get; }

        /// <summary>These have gone, and are as they last were.</summary>
        public IReadOnlyList<Item> Removed { get; }
    }

    /// <summary>The player's unique items. They belong to no zone, so a reset frame leaves them alone.</summary>
    internal sealed class UniqueItems
    {
        /// <summary>The ids that were held when a zone began to send all items, and have not come since.</summary>
        private readonly HashSet<string> stale = new();

        public Dictionary<string, Item> ById { get; } = new();

        public bool IsComplete { get; private set; }

        /// <exception cref="FormatException">The message is damaged, and nothing has changed.</exception>
        public ItemChanges Apply(JsonValue message)
        {
            var changed = message["changed"].Items.Select(item => new Item(item)).ToList();
            var gone = message["removed"].Items.Select(id => id.AsString()).ToList();
            bool isLast = message["isLast"].AsBool();
            if (message["isFirst"].AsBool())
            {
                stale.UnionWith(ById.Keys);
                IsComplete = false;
            }
            foreach (var item in changed)
            {
                ById[item.Id] = item;
                stale.Remove(item.Id);
            }
            if (isLast)
            {
                gone.AddRange(stale);
                stale.Clear();
                IsComplete = true;
            }

            var removed = new List<Item>();
            foreach (string id in gone)
            {
                if (ById.Remove(id, out var item))
                {
                    removed.Add(item);
                }
            }
            return new ItemChanges(changed, removed);
        }
    }
}
