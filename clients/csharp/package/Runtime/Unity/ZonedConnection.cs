using System;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;

namespace Zoned.Unity
{
    /// <summary>Owns a client, polls it ahead of other scripts, and logs what goes wrong.</summary>
    [AddComponentMenu("zoned/Zoned Connection")]
    [DefaultExecutionOrder(-1000)]
    [DisallowMultipleComponent]
    public sealed class ZonedConnection : MonoBehaviour
    {
        [Tooltip("The gateway's play port. Several may be listed, with commas between.")]
        [SerializeField] private string url = "ws://127.0.0.1:7700";

        [Tooltip("Logs in under this name at the start, which only `zoned dev` allows. "
            + "Leave it empty to call ConnectAsync with a token.")]
        [SerializeField] private string playerName = "ann";

        private bool hasStarted;

        /// <summary>A client has been made and has raised nothing yet, so this is the time to add handlers.</summary>
        public event Action<ZonedClient>? ClientCreated;

        public string Url
        {
            get => url;
            set => url = value;
        }

        /// <summary>Who to log in as in <c>Start</c>, and when enabled again. If it is empty, nobody.</summary>
        public string PlayerName
        {
            get => playerName;
            set => playerName = value;
        }

        /// <summary>Null before the first login, and while the component is disabled.</summary>
        public ZonedClient? Client { get; private set; }

        /// <summary>Ends any session that there is, and starts another.</summary>
        public Task<Result> ConnectAsync(
            Credential credential, ClientOptions? options = null, CancellationToken cancellation = default)
        {
            if (!isActiveAndEnabled)
            {
                throw new InvalidOperationException(
                    "a ZonedConnection must be enabled to connect, or nothing would poll its client");
            }
            return Open(credential, options, cancellation);
        }

        public void Disconnect()
        {
            var leaving = Client;
            Client = null;
            leaving?.Dispose();
        }

        private Task<Result> Open(Credential credential, ClientOptions? options, CancellationToken cancellation)
        {
            var client = new ZonedClient(url, credential, options);
            Disconnect();
            Client = client;
            client.CallbackFailed += error => Debug.LogException(error, this);
            client.BindingAudited += audit =>
            {
                if (audit.MissingDefinitions.Count > 0)
                {
                    Debug.LogWarning($"zoned: {audit}", this);
                }
            };
            client.StatusChanged += status =>
            {
                if (status == ClientStatus.Ended && client.Ending!.Reason != ZonedError.Left)
                {
                    Debug.LogWarning($"zoned: {client.Ending}", this);
                }
            };
            var connecting = client.ConnectAsync(cancellation);
            ClientCreated?.Invoke(client);
            return connecting;
        }

        private void LogInByName()
        {
            if (Client == null && !string.IsNullOrWhiteSpace(playerName))
            {
                _ = Open(Credential.Name(playerName.Trim()), null, CancellationToken.None);
            }
        }

        // The first OnEnable is too early: it comes within AddComponent, and before any other script's Awake.
        private void Start()
        {
            hasStarted = true;
            LogInByName();
        }

        // Unity also calls this and OnDisable around a domain reload, which no socket survives.
        private void OnEnable()
        {
            if (hasStarted)
            {
                LogInByName();
            }
        }

        private void Update() => Client?.Poll();

        private void OnDisable() => Disconnect();
    }
}
