//! Counts a port's connections.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use parking_lot::Mutex;
use zoned_telemetry::metrics;

use crate::refusal::Refusal;
use crate::rules::Rules;

/// Connections that are kept open only to be told why they are refused. One more is just closed.
const MAX_REFUSING: usize = 256;

#[derive(Clone)]
pub(crate) struct Occupancy(Arc<Mutex<Counts>>);

struct Counts {
    max_connections: usize,
    max_per_address: usize,
    connections: usize,
    by_address: HashMap<IpAddr, usize>,
    refusing: usize,
}

/// Held for as long as a connection is open.
pub(crate) struct Place {
    occupancy: Occupancy,
    address: IpAddr,
    /// The answer to all its requests, if there was no room for it.
    pub(crate) refusal: Option<Refusal>,
}

impl Occupancy {
    pub(crate) fn new(&Rules { max_connections, max_per_address, .. }: &Rules) -> Self {
        let counts = Counts {
            max_connections,
            max_per_address,
            connections: 0,
            by_address: HashMap::new(),
            refusing: 0,
        };
        Self(Arc::new(Mutex::new(counts)))
    }

    pub(crate) fn admit(&self, address: IpAddr) -> Option<Place> {
        let (mut counts, address) = (self.0.lock(), subscriber(address));
        let refusal = if counts.connections >= counts.max_connections {
            Some(Refusal::Full(counts.max_connections))
        } else {
            let open = counts.by_address.get(&address).copied().unwrap_or(0);
            (open >= counts.max_per_address).then_some(Refusal::AddressFull(open))
        };
        if let Some(refusal) = &refusal {
            metrics::get().refuse(refusal.reason());
            counts.refusing = Some(counts.refusing + 1).filter(|it| *it <= MAX_REFUSING)?;
        } else {
            counts.connections += 1;
            *counts.by_address.entry(address).or_default() += 1;
        }
        Some(Place { occupancy: self.clone(), address, refusal })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut counts = self.occupancy.0.lock();
        if self.refusal.is_some() {
            counts.refusing -= 1;
            return;
        }
        counts.connections -= 1;
        if let Some(open @ 2..) = counts.by_address.remove(&self.address) {
            counts.by_address.insert(self.address, open - 1);
        }
    }
}

/// One household has a whole IPv6 /64.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(it) => Ipv6Addr::from_bits(it.to_bits() >> 64 << 64).into(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_counted_by_port_and_by_household_and_given_back() {
        let occupancy =
            Occupancy::new(&Rules { max_connections: 3, max_per_address: 1, ..Rules::default() });
        let addresses = [
            "2001:db8::1",
            "2001:db8::2",
            "192.0.2.1",
            "::ffff:192.0.2.1",
            "192.0.2.2",
            "192.0.2.3",
        ];
        let admit = |address: &str| occupancy.admit(address.parse().unwrap());
        let places = addresses.map(|it| admit(it).unwrap());
        let (crowded, full) = (Some(Refusal::AddressFull(1)), Some(Refusal::Full(3)));
        assert_eq!(
            places.each_ref().map(|it| it.refusal),
            [None, crowded, None, crowded, None, full]
        );

        let refusing: Vec<_> = std::iter::from_fn(|| admit("192.0.2.9")).collect();
        assert_eq!(refusing.len(), MAX_REFUSING - 3);
        drop((places, refusing));
        let counts = occupancy.0.lock();
        assert_eq!((counts.connections, counts.by_address.len(), counts.refusing), (0, 0, 0));
    }
}
