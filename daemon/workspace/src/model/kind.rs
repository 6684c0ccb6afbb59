//! The kinds of request, which a file's ending tells apart.

/// The protocol of a request. Some kinds are only recognised, so that their files are listed and left alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Http,
    Graphql,
    Mcp,
    WebSocket,
    Grpc,
    SocketIo,
    Mqtt,
}

impl Kind {
    /// Every kind. Where one path has files of several kinds, the first of these is meant.
    pub const ALL: [Self; 7] =
        [Self::Http, Self::Graphql, Self::Mcp, Self::WebSocket, Self::Grpc, Self::SocketIo, Self::Mqtt];

    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Graphql => "graphql",
            Self::Mcp => "mcp",
            Self::WebSocket => "websocket",
            Self::Grpc => "grpc",
            Self::SocketIo => "socket.io",
            Self::Mqtt => "mqtt",
        }
    }

    /// Returns the ending of a request file of this kind.
    pub fn ending(self) -> &'static str {
        match self {
            Self::Http => ".req.toml",
            Self::Graphql => ".gql.toml",
            Self::Mcp => ".mcp.toml",
            Self::WebSocket => ".ws.toml",
            Self::Grpc => ".grpc.toml",
            Self::SocketIo => ".sio.toml",
            Self::Mqtt => ".mqtt.toml",
        }
    }

    /// Splits a request file's name into its slug and its kind.
    pub fn of_file(file: &str) -> Option<(&str, Self)> {
        Self::ALL.into_iter().find_map(|kind| Some((file.strip_suffix(kind.ending())?, kind)))
    }

    /// Whether this version can send a request of this kind.
    pub fn is_supported(self) -> bool {
        matches!(self, Self::Http | Self::Graphql | Self::Mcp)
    }
}
