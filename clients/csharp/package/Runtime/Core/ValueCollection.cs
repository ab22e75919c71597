using System.Collections;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>
    /// A live, read-only view of things by key. <c>foreach</c> gives the things, and allocates nothing.
    /// </summary>
    public sealed class ValueCollection<TKey, TValue> : IReadOnlyCollection<TValue>
        where TValue : class
    {
        private readonly Dictionary<TKey, TValue> values;

        internal ValueCollection(Dictionary<TKey, TValue> values)
        {
            this.values = values;
        }

        public int Count => values.Count;

        /// <summary>The thing with this key, or null.</summary>
        public TValue? Find(TKey key) => values.TryGetValue(key, out var value) ? value : null;

        public Dictionary<TKey, TValue>.ValueCollection.Enumerator GetEnumerator() => values.Values.GetEnumerator();

        IEnumerator<TValue> IEnumerable<TValue>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
