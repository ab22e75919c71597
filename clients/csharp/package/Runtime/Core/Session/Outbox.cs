using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>What the player says, kept through pauses and lost connections.</summary>
    internal sealed class Outbox
    {
        private const int MaxHeldMessages = 64;

        /// <summary>A mouse reports faster than a gateway allows, so steers within this are merged.</summary>
        private const double SteerEveryMs = 10;

        /// <summary>
        /// After this many steers without a frame, the network may be holding them. They would then
        /// reach the gateway all at once, which takes a burst of 500 by default.
        /// </summary>
        private const int MaxUnheardSteers = 200;

        /// <summary>
        /// The interval from then on. It adds at most 100 steers before a silent connection is given up.
        /// </summary>
        private const double StalledSteerEveryMs = 100;

        private readonly JsonWriter json = new();
        private readonly Requests requests = new();
        private readonly Queue<string> heldMessages = new();
        private readonly ZoneView view;
        private readonly Func<double> clock;

        /// <summary>It is set while the player is in a zone.</summary>
        private Connection? connection;
        private Steer steer;
        private bool isSteerWaiting;
        private double steeredAtMs = double.NegativeInfinity;
        private int unheardSteers;

        public Outbox(ZoneView view, Func<double> clock)
        {
            this.view = view;
            this.clock = clock;
        }

        /// <summary>
        /// Call it after each reset frame. On an old connection, the gateway sends requests again by itself.
        /// </summary>
        public void Open(Connection opened, bool isNewConnection)
        {
            connection = opened;
            isSteerWaiting = steer.Number > 0;
            FlushSteer();
            if (isNewConnection)
            {
                foreach (var request in requests.Unanswered)
                {
                    opened.Send(json.Request(request.Number, request.Action));
                }
            }
            SendRequests();
            while (heldMessages.Count > 0)
            {
                opened.Send(json.Clear().Literal(heldMessages.Dequeue()));
            }
        }

        public void Hold() => connection = null;

        public void End(ZonedError ending)
        {
            Hold();
            requests.End(ending);
        }

        public void NoteFrame() => unheardSteers = 0;

        public void Poll()
        {
            requests.DropCancelled();
            SendSteerIfDue();
        }

        public uint Steer(Intent intent, string zone)
        {
            // A report or a target may be meant again, after the server has moved the player.
            if (intent.IsLasting && intent.Kind == steer.Intent.Kind
                && (intent.Vector - steer.Intent.Vector).Length == 0)
            {
                return steer.Number;
            }
            steer = new Steer { Number = (steer.Number % uint.MaxValue) + 1, Intent = intent, Zone = zone };
            isSteerWaiting = true;
            SendSteerIfDue();
            return steer.Number;
        }

        /// <summary>Sends at once a steer that is waiting to be merged.</summary>
        public void FlushSteer()
        {
            if (connection == null || !isSteerWaiting)
            {
                return;
            }
            connection.Send(json.Steer(steer));
            isSteerWaiting = false;
            steeredAtMs = clock();
            unheardSteers++;
            view.NoteSteer(steer, steeredAtMs);
        }

        public Result Message(string message)
        {
            if (connection != null)
            {
                FlushSteer();
                connection.Send(json.Clear().Literal(message));
                return Result.Ok;
            }
            if (heldMessages.Count == MaxHeldMessages)
            {
                return new Result(new ZonedError("rate_limited", $"{MaxHeldMessages} messages are waiting for a zone"));
            }
            heldMessages.Enqueue(message);
            return Result.Ok;
        }

        public void Request(Request request)
        {
            requests.Add(request);
            SendRequests();
        }

        public void Answer(JsonValue reply)
        {
            requests.Answer(reply);
            SendRequests();
        }

        private void SendSteerIfDue()
        {
            double everyMs = unheardSteers >= MaxUnheardSteers ? StalledSteerEveryMs : SteerEveryMs;
            if (isSteerWaiting && clock() >= steeredAtMs + everyMs)
            {
                FlushSteer();
            }
        }

        private void SendRequests()
        {
            while (connection != null && requests.TakeNext() is { } request)
            {
                // It must not overtake a report that brings the player into reach.
                FlushSteer();
                connection.Send(json.Request(request.Number, request.Action));
            }
        }
    }
}
