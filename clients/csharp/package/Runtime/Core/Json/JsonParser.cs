using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Zoned
{
    /// <summary>Unity has no <c>System.Text.Json</c>, and its own parser works by reflection.</summary>
    internal sealed class JsonParser
    {
        /// <summary>Twice what the server allows a game's data, and far from the end of the stack.</summary>
        private const int MaxDepth = 128;

        private readonly string json;
        private int at;

        public JsonParser(string json)
        {
            this.json = json;
        }

        public JsonValue ParseDocument()
        {
            var value = ParseValue(0);
            SkipSpace();
            return at == json.Length ? value : throw Expected("the end");
        }

        private JsonValue ParseValue(int depth)
        {
            if (depth > MaxDepth)
            {
                throw Expected($"at most {MaxDepth} levels");
            }
            SkipSpace();
            return (at < json.Length ? json[at] : '\0') switch
            {
                '{' => ParseObject(depth),
                '[' => ParseArray(depth),
                '"' => new JsonValue(JsonKind.Text, ParseString()),
                't' => ParseWord(JsonKind.Boolean, "true"),
                'f' => ParseWord(JsonKind.Boolean, "false"),
                'n' => ParseWord(JsonKind.Null, "null"),
                _ => ParseNumber(),
            };
        }

        private JsonValue ParseObject(int depth)
        {
            var members = new Dictionary<string, JsonValue>();
            Require('{');
            while (HasMore('}', members.Count))
            {
                string key = ParseString();
                Require(':');
                members[key] = ParseValue(depth + 1);
            }
            return new JsonValue(members);
        }

        private JsonValue ParseArray(int depth)
        {
            var items = new List<JsonValue>();
            Require('[');
            while (HasMore(']', items.Count))
            {
                items.Add(ParseValue(depth + 1));
            }
            return new JsonValue(items);
        }

        private bool HasMore(char end, int count)
        {
            SkipSpace();
            if (Take(end))
            {
                return false;
            }
            if (count > 0)
            {
                Require(',');
            }
            return true;
        }

        private JsonValue ParseWord(JsonKind kind, string word)
        {
            if (string.CompareOrdinal(json, at, word, 0, word.Length) != 0)
            {
                throw Expected(word);
            }
            at += word.Length;
            return new JsonValue(kind, word);
        }

        private JsonValue ParseNumber()
        {
            int start = at;
            Take('-');
            if (!Take('0'))
            {
                SkipDigits("a value");
            }
            if (Take('.'))
            {
                SkipDigits("a fraction");
            }
            if (Take('e') || Take('E'))
            {
                _ = Take('+') || Take('-');
                SkipDigits("an exponent");
            }
            return new JsonValue(JsonKind.Number, json[start..at]);
        }

        private string ParseString()
        {
            Require('"');
            var text = new StringBuilder();
            while (!Take('"'))
            {
                if (at == json.Length || json[at] < ' ')
                {
                    throw Expected("a closing quote");
                }
                text.Append(Take('\\') ? ParseEscape() : json[at++]);
            }
            return text.ToString();
        }

        private char ParseEscape()
        {
            int index = at < json.Length ? "\"\\/bfnrt".IndexOf(json[at]) : -1;
            if (index >= 0)
            {
                at++;
                return "\"\\/\b\f\n\r\t"[index];
            }
            if (Take('u') && at + 4 <= json.Length
                && ushort.TryParse(
                    json.AsSpan(at, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out ushort code))
            {
                at += 4;
                return (char)code;
            }
            throw Expected("an escape");
        }

        private void SkipDigits(string what)
        {
            int start = at;
            while (at < json.Length && json[at] is >= '0' and <= '9')
            {
                at++;
            }
            if (at == start)
            {
                throw Expected(what);
            }
        }

        private void SkipSpace()
        {
            while (at < json.Length && json[at] is ' ' or '\n' or '\r' or '\t')
            {
                at++;
            }
        }

        private bool Take(char letter)
        {
            bool isNext = at < json.Length && json[at] == letter;
            at += isNext ? 1 : 0;
            return isNext;
        }

        private void Require(char letter)
        {
            SkipSpace();
            if (!Take(letter))
            {
                throw Expected($"'{letter}'");
            }
        }

        private FormatException Expected(string what) => new($"expected {what} at character {at} of the JSON");
    }
}
