using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>
    /// Schemas and maps' content, by hash. A client adds to it, and is not sent the 64 most recently
    /// used again. Save it and fill it at the next start, to shorten the login.
    /// </summary>
    public sealed class DocumentCache
    {
        private readonly Dictionary<string, string> texts = new();
        private readonly List<string> hashes = new();

        /// <summary>The most recently used is last.</summary>
        public IReadOnlyList<string> Hashes => hashes;

        /// <summary>A document's JSON.</summary>
        public string this[string hash] => texts[hash];

        public void Add(string hash, string json)
        {
            texts[hash] = json ?? throw new ArgumentNullException(nameof(json));
            hashes.Remove(hash);
            hashes.Add(hash);
        }

        /// <summary>Marks a document as the most recently used.</summary>
        internal void Touch(string hash) =>
            Add(
                hash,
                texts.TryGetValue(hash, out var json) ? json : throw new FormatException($"unknown document {hash}"));

        /// <summary>A damaged document is dropped, so that the next login is sent it afresh.</summary>
        internal T Parse<T>(string hash, Func<JsonValue, T> read)
        {
            try
            {
                return read(JsonValue.Parse(texts[hash]));
            }
            catch (FormatException error)
            {
                texts.Remove(hash);
                hashes.Remove(hash);
                throw new FormatException($"the document {hash} is damaged: {error.Message}", error);
            }
        }
    }
}
