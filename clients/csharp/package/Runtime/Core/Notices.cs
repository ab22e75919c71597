using System;
using System.Text;

namespace Zoned
{
    public enum ClientStatus
    {
        /// <summary>The player has not been in a zone yet.</summary>
        Connecting,
        Playing,

        /// <summary>The gateway is finding the player a zone.</summary>
        Paused,

        /// <summary>The gateway is out of reach, and the client is trying again.</summary>
        Resuming,

        /// <summary>The session is over for good. To play again, make another client.</summary>
        Ended,
    }

    /// <summary>Something that happened, named by an object's transition or by game code.</summary>
    public sealed class GameEvent
    {
        internal GameEvent(JsonValue json)
        {
            Id = json["id"].AsString();
            Placement = json["placement"].AsString();
            Player = json["player"].AsString();
            Reason = json["reason"].AsString();
        }

        public string Id { get; }

        /// <summary>The object concerned, or empty.</summary>
        public string Placement { get; }

        /// <summary>Who caused it, if that is this player or one in view, or else empty.</summary>
        public string Player { get; }

        /// <summary>Why, for an event that reports a refusal.</summary>
        public string Reason { get; }
    }

    /// <summary>A message from the game's server code.</summary>
    public sealed class GameMessage
    {
        private readonly byte[] payload;

        internal GameMessage(JsonValue json)
        {
            Kind = json["kind"].AsString();
            payload = Convert.FromBase64String(json["payload"].AsString());
        }

        public string Kind { get; }

        public ReadOnlyMemory<byte> Payload => payload;

        /// <summary>The payload, read as UTF-8.</summary>
        public string Text => Encoding.UTF8.GetString(payload);
    }

    /// <summary>The server did not take a position report as it was.</summary>
    public readonly struct Correction
    {
        internal Correction(Vec3 position, string tag)
        {
            Position = position;
            Tag = tag;
        }

        /// <summary>Where to put your character controller.</summary>
        public Vec3 Position { get; }

        /// <summary>What the game's server code said of it, or empty.</summary>
        public string Tag { get; }
    }

    /// <summary>An <see cref="ZonedClient.Interact"/> that did not succeed.</summary>
    public sealed class FailedInteraction
    {
        internal FailedInteraction(string placement, ZonedError error)
        {
            Placement = placement;
            Error = error;
        }

        public string Placement { get; }

        public ZonedError Error { get; }
    }
}
