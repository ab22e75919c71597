using UnityEngine;
using Zoned;
using Zoned.Unity;

[RequireComponent(typeof(ZonedConnection))]
public sealed class KeyboardPlayer : MonoBehaviour
{
    private void Update()
    {
        var client = GetComponent<ZonedConnection>().Client;
        if (client == null || client.Status != ClientStatus.Playing)
        {
            return;
        }

        var keys = new Vector3(Input.GetAxisRaw("Horizontal"), 0, Input.GetAxisRaw("Vertical"));
        client.Steer(Intent.Direction(keys.ToZoned().Ground));
        if (Input.GetKeyDown(KeyCode.E))
        {
            UseWhatIsInReach(client);
        }

        if (Camera.main != null)
        {
            var above = client.PredictedPosition.ToUnity() + new Vector3(0, 12, -7);
            Camera.main.transform.SetPositionAndRotation(above, Quaternion.Euler(60, 0, 0));
        }
    }

    private static async void UseWhatIsInReach(ZonedClient client)
    {
        foreach (var thing in client.Objects)
        {
            if (thing.IsInteractable && client.DistanceTo(thing) <= thing.Reach)
            {
                var result = await client.InteractAsync(thing.Placement);
                Debug.Log(result.IsOk ? $"{thing.Placement} is now {result.State}" : $"{result.Error}");
                return;
            }
        }
    }
}
