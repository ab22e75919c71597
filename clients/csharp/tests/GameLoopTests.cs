using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned.Tests
{
    /// <summary>What a game's own code and its platform do to a client.</summary>
    internal static class GameLoopTests
    {
        private const string FirstReply = "{\"reply\": {\"number\": 1, \"interacted\": {\"state\": \"open\"}}}";

        [Test]
        public static void AThrowingHandlerStopsNothingElse()
        {
            var gateway = FakeGateway.Playing();
            var log = new List<string>();
            gateway.Client.ObjectBound += bound => throw new ArithmeticException(bound.Placement);
            gateway.Client.ObjectBound += bound => log.Add(bound.Placement);
            Assert.Equal(
                "a",
                Assert.Throws<ArithmeticException>(() => gateway.Send(TestFrame.Next().EnterObject(1, "a"))).Message);
            Assert.Logged(log, "a");

            gateway.Client.CallbackFailed += error => log.Add($"failed {error.Message}");
            gateway.Send(TestFrame.Next().EnterObject(2, "b").EnterObject(3, "c"));
            Assert.Logged(log, "failed b", "b", "failed c", "c");
            Assert.Equal(ClientStatus.Playing, gateway.Client.Status);
        }

        [Test]
        public static void ACallbackMayRequestAndDisposeButNotPoll()
        {
            var gateway = FakeGateway.Playing();
            var client = gateway.Client;
            var log = new List<string>();
            Task<InteractResult>? opening = null;
            client.CallbackFailed += error => log.Add(error.GetType().Name);
            client.StatusChanged += status => log.Add($"{status}");
            client.EntityEntered += _ => client.Poll();
            client.ObjectBound += bound =>
            {
                opening = client.InteractAsync(bound.Placement);
                client.Dispose();
                log.Add("disposed");
            };
            gateway.Socket.Deliver(TestFrame.Next().EnterObject(1, "a").ToArray(), isText: false);
            gateway.Send(TestFrame.Next().EnterObject(2, "b"));
            Assert.Logged(log, "InvalidOperationException", "disposed", "Ended");
            Assert.True(
                opening!.IsCompleted && opening.Result.Error!.Reason == ZonedError.OutcomeUnknown
                    && gateway.Socket.IsDisposed);
        }

        [Test]
        public static void AnAwaitResumesWithinPollAndNeedsNoThreadPool()
        {
            var gateway = FakeGateway.Playing();
            int thread = Environment.CurrentManagedThreadId;
            var log = new List<string>();
            using var cancellation = new CancellationTokenSource();

            async Task PlayAsync()
            {
                log.Add((await gateway.Client.InteractAsync("chest")).State);
                log.Add($"{await gateway.Client.WaitUntilAsync(() => gateway.Client.Tick > 100)}");
                try
                {
                    await gateway.Client.ResetAsync(cancellation.Token);
                }
                catch (OperationCanceledException)
                {
                    log.Add($"cancelled on the same thread: {Environment.CurrentManagedThreadId == thread}");
                }
                await gateway.Client.LeaveAsync();
            }

            var playing = PlayAsync();
            gateway.Say(FirstReply);
            Assert.Logged(log, "open");
            gateway.Send(TestFrame.Next());
            Assert.Logged(log, "ok");
            Task.Run(cancellation.Cancel).Wait();
            Assert.Logged(log);
            gateway.Wait(1);
            Assert.Logged(log, "cancelled on the same thread: True");
            Assert.True(gateway.Socket.IsClosing && !playing.IsCompleted, "leaving waits for the gateway");
            gateway.Wait(2000);
            Assert.True(playing.IsCompletedSuccessfully && gateway.Socket.IsDisposed);
        }

        [Test]
        public static void ARequestThatIsCancelledBeforeItIsSentNeverRuns()
        {
            var gateway = FakeGateway.Playing();
            using var cancellation = new CancellationTokenSource();
            gateway.Say("{\"paused\": {}}");
            var cancelled = gateway.Client.InteractAsync("a", cancellation: cancellation.Token);
            _ = gateway.Client.InteractAsync("b");
            cancellation.Cancel();
            gateway.Send(TestFrame.Reset());
            var sent = gateway.Sent("request").Single();
            Assert.True(
                cancelled.IsCanceled && sent["number"].AsInt32() == 1
                    && sent["interact"]["placement"].AsString() == "b");
        }

        [Test]
        public static void CancellingALoginEndsTheSession()
        {
            var gateway = new FakeGateway();
            using var cancellation = new CancellationTokenSource();
            using var client = new ZonedClient("ws://gateway", Credential.Name("ann"), gateway.Options);
            var connecting = client.ConnectAsync(cancellation.Token);
            cancellation.Cancel();
            client.Poll();
            Assert.True(connecting.IsCanceled && client.Ending!.Reason == ZonedError.Left && gateway.Socket.IsClosing);
        }

        [Test]
        public static void AfterASuspensionALiveConnectionIsKeptAndADeadOneResumed()
        {
            var gateway = FakeGateway.Playing();
            gateway.NowMs += 20_000;
            gateway.Wait(100);
            gateway.Send(TestFrame.Next());
            Assert.True(gateway.Client.Status == ClientStatus.Playing && gateway.Sockets.Count == 1);

            gateway.NowMs += 3_600_000;
            gateway.Wait(3001);
            Assert.Equal(ClientStatus.Resuming, gateway.Client.Status);

            // The time to resume does not run out in a second suspension.
            gateway.IsRefusing = true;
            gateway.NowMs += 3_600_000;
            gateway.Wait(5000);
            gateway.IsRefusing = false;
            gateway.Admit();
            Assert.Equal(
                "Playing first", $"{gateway.Client.Status} {gateway.Sent("hello")[0]["resumeLogin"].AsString()}");
        }

        [Test]
        public static void ASocketThatOpenedDuringASuspensionIsReplaced()
        {
            var gateway = FakeGateway.Connecting();
            gateway.Socket.State = SocketState.Open;
            gateway.Socket.Deliver(
                System.Text.Encoding.UTF8.GetBytes("{\"closed\": {\"reason\": \"bad_message\"}}"), isText: true);
            gateway.NowMs += 60_000;
            gateway.Wait(1);
            gateway.Admit();
            Assert.True(gateway.Client.Status == ClientStatus.Playing && gateway.Sockets[0].IsDisposed);
        }

        [Test]
        public static void AHitchIsNotTakenForTheRoundTrip()
        {
            var gateway = FakeGateway.Playing();
            gateway.NowMs += 3000;
            gateway.Say("{\"pong\": {\"number\": 1}}");
            Assert.Equal(null, gateway.Client.RoundTripMs);
            gateway.Wait(40);
            gateway.Say("{\"pong\": {\"number\": 2}}");
            Assert.Equal(40, gateway.Client.RoundTripMs);
        }

        [Test]
        public static void BadArgumentsFailTheCallAndNotTheSession()
        {
            var client = FakeGateway.Playing().Client;
            Assert.Throws<ArgumentOutOfRangeException>(
                () => client.Steer(Intent.Target(new GroundVector(double.NaN, 0))));
            Assert.Throws<ArgumentException>(() => client.InteractAsync(new string('\u00e9', 65)));
            Assert.Equal("payload_too_large", client.SendMessage("big", new byte[8193]).Error!.Reason);
            Assert.Equal(ClientStatus.Playing, client.Status);
            foreach (string url in new[] { "", "localhost:7700", "ftp://gateway", "ws://a,b:7700" })
            {
                Assert.Contains(
                    "ws://127.0.0.1:7700",
                    Assert.Throws<ArgumentException>(() => FakeGateway.Connecting(url), url).Message);
            }
        }

        [Test]
        public static void AClientThatIsInNoZoneYetCanBeReadAndHoldsWhatItIsTold()
        {
            var gateway = FakeGateway.Connecting();
            var client = gateway.Client;
            Assert.True(
                client.Zone == null && client.Avatar == null && client.PredictedPosition.Length == 0
                    && client.NowMs == 0);
            client.Steer(Intent.Target(new GroundVector(-1.5, 2)));
            Assert.Equal(64, Enumerable.Range(0, 70).Count(_ => client.SendMessage("wave").IsOk));
            gateway.Admit();
            Assert.Equal(
                "{\"x\":-1.5,\"z\":2} 64", $"{gateway.Sent("steer")[0]["target"]} {gateway.Sent("game").Count}");
        }
    }
}
