extends RefCounted
## Reads the URLs of gateways.

const URL := r"(?i)^(?:ws|http)(s?)://((?:\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?)([/?][^\s#]*)?(#.*)?$"


## Takes URLs with commas between. Returns them as WebSocket URLs, or none if any is wrong.
static func parse_list(urls: String) -> Array[String]:
	var addresses: Array[String] = []
	for url in RegEx.create_from_string(r",\s*(?=\w+://)").sub(urls, "\n", true).split("\n", false):
		var found := RegEx.create_from_string(URL).search(url.strip_edges())
		if found == null:
			return []
		var path := found.get_string(3).trim_prefix("/")
		addresses.append(
			"ws%s://%s/%s" % [found.get_string(1).to_lower(), found.get_string(2), path]
		)
	return addresses
