//! The protocol's calls, passed on to a [`Provider`] and its [`Resource`]s.

use stackfleet_core::diagnostic::{Problem, Problems};
use tonic::{Request, Response, Status};

use super::proto::{
    DynamicValue, RawState, ServerCapabilities, apply_resource_change, configure_provider, get_provider_schema,
    import_resource_state, move_resource_state, plan_resource_change, provider_server, read_data_source, read_resource,
    stop_provider, upgrade_resource_state, validate_data_resource_config, validate_provider_config,
    validate_resource_config,
};
use super::{Change, DataSource, Diagnostics, Object, Path, Planned, Provider, Resource, Value};

type Reply<T> = Result<Response<T>, Status>;

pub struct Service<P> {
    provider: P,
    resources: Vec<Box<dyn Resource>>,
    data_sources: Vec<Box<dyn DataSource>>,
}

impl<P: Provider> Service<P> {
    pub fn new(provider: P) -> Self {
        Self { resources: provider.resources(), data_sources: provider.data_sources(), provider }
    }

    fn data_source(&self, type_name: &str) -> Result<&dyn DataSource, Status> {
        let source = self.data_sources.iter().find(|source| source.type_name() == type_name);
        source.map(Box::as_ref).ok_or_else(|| Status::not_found(format!("there is no data source {type_name}")))
    }

    fn resource(&self, type_name: &str) -> Result<&dyn Resource, Status> {
        let resource = self.resources.iter().find(|resource| resource.type_name() == type_name);
        resource.map(Box::as_ref).ok_or_else(|| Status::not_found(format!("there is no resource type {type_name}")))
    }
}

fn decode(wire: Option<DynamicValue>) -> Result<Value, Status> {
    Value::decode(wire.as_ref()).map_err(|problem| Status::invalid_argument(problem.to_string()))
}

fn stored(state: Option<RawState>) -> Result<Value, Problems> {
    Ok(Value::parse_json(&state.unwrap_or_default().json)?)
}

/// Reports a failure under `summary`.
fn reported<T>(result: Result<T, Problems>, summary: &str, diagnostics: &mut Diagnostics) -> Option<T> {
    result.map_err(|problems| diagnostics.fail(summary, &problems)).ok()
}

fn upgrade(resource: &dyn Resource, version: i64, state: Option<RawState>) -> Result<Value, Problems> {
    if version > resource.schema_version() {
        let problem = Problem::new(format!("the state has schema version {version}, which this release cannot read"));
        return Err(problem.hint("use the release of the provider that wrote it, or a later one").into());
    }
    Ok(resource.schema().conform(&stored(state)?))
}

#[tonic::async_trait]
impl<P: Provider> provider_server::Provider for Service<P> {
    async fn get_provider_schema(
        &self,
        _request: Request<get_provider_schema::Request>,
    ) -> Reply<get_provider_schema::Response> {
        let schemas = self
            .resources
            .iter()
            .map(|resource| (resource.type_name().to_owned(), resource.schema().to_schema(resource.schema_version())));
        Ok(Response::new(get_provider_schema::Response {
            provider: Some(self.provider.schema().to_schema(0)),
            resource_schemas: schemas.collect(),
            data_source_schemas: self
                .data_sources
                .iter()
                .map(|source| (source.type_name().to_owned(), source.schema().to_schema(0)))
                .collect(),
            server_capabilities: Some(ServerCapabilities {
                plan_destroy: true,
                get_provider_schema_optional: true,
                move_resource_state: true,
            }),
            ..Default::default()
        }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<validate_provider_config::Request>,
    ) -> Reply<validate_provider_config::Response> {
        let mut diagnostics = Diagnostics::default();
        self.provider.validate(&decode(request.into_inner().config)?, &mut diagnostics);
        Ok(Response::new(validate_provider_config::Response { diagnostics: diagnostics.into_proto() }))
    }

    async fn configure_provider(
        &self,
        request: Request<configure_provider::Request>,
    ) -> Reply<configure_provider::Response> {
        let mut diagnostics = Diagnostics::default();
        self.provider.configure(&decode(request.into_inner().config)?, &mut diagnostics);
        Ok(Response::new(configure_provider::Response { diagnostics: diagnostics.into_proto() }))
    }

    async fn validate_resource_config(
        &self,
        request: Request<validate_resource_config::Request>,
    ) -> Reply<validate_resource_config::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        self.resource(&request.type_name)?.validate(&decode(request.config)?, &mut diagnostics);
        Ok(Response::new(validate_resource_config::Response { diagnostics: diagnostics.into_proto() }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<validate_data_resource_config::Request>,
    ) -> Reply<validate_data_resource_config::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        self.data_source(&request.type_name)?.validate(&decode(request.config)?, &mut diagnostics);
        Ok(Response::new(validate_data_resource_config::Response { diagnostics: diagnostics.into_proto() }))
    }

    async fn read_data_source(&self, request: Request<read_data_source::Request>) -> Reply<read_data_source::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let read = self.data_source(&request.type_name)?.read(&decode(request.config)?, &mut diagnostics).await;
        let state = reported(read, "Cannot read", &mut diagnostics).as_ref().map(Value::encode);
        Ok(Response::new(read_data_source::Response { state, diagnostics: diagnostics.into_proto() }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<upgrade_resource_state::Request>,
    ) -> Reply<upgrade_resource_state::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let upgraded = upgrade(self.resource(&request.type_name)?, request.version, request.raw_state);
        let upgraded = reported(upgraded, "Cannot read the state", &mut diagnostics);
        Ok(Response::new(upgrade_resource_state::Response {
            upgraded_state: upgraded.as_ref().map(Value::encode),
            diagnostics: diagnostics.into_proto(),
        }))
    }

    async fn read_resource(&self, request: Request<read_resource::Request>) -> Reply<read_resource::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let current = Object { value: decode(request.current_state)?, private: request.private };
        let read = self.resource(&request.type_name)?.read(&current, &mut diagnostics).await;
        let new = reported(read, "Cannot refresh", &mut diagnostics).unwrap_or(current);
        Ok(Response::new(read_resource::Response {
            new_state: Some(new.value.encode()),
            private: new.private,
            diagnostics: diagnostics.into_proto(),
        }))
    }

    async fn plan_resource_change(
        &self,
        request: Request<plan_resource_change::Request>,
    ) -> Reply<plan_resource_change::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let resource = self.resource(&request.type_name)?;
        let mut prior = Object { value: decode(request.prior_state)?, private: request.prior_private };
        let planned = if decode(request.proposed_new_state)?.is_null() {
            resource.plan_destroy(&prior, &mut diagnostics).await.map(|private| {
                prior.private = private;
                Planned { value: Value::Null, replaced_by: Vec::new() }
            })
        } else {
            resource.plan(&prior, &decode(request.config)?, &mut diagnostics).await
        };
        let planned = reported(planned, "Cannot plan", &mut diagnostics);
        let replaced_by = planned.iter().flat_map(|planned| &planned.replaced_by);
        Ok(Response::new(plan_resource_change::Response {
            planned_state: planned.as_ref().map(|planned| planned.value.encode()),
            requires_replace: replaced_by.map(|name| Path::attribute(name).to_proto()).collect(),
            // This is how the prior state's private data reaches the apply.
            planned_private: prior.private,
            diagnostics: diagnostics.into_proto(),
            legacy_type_system: false,
        }))
    }

    async fn apply_resource_change(
        &self,
        request: Request<apply_resource_change::Request>,
    ) -> Reply<apply_resource_change::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let resource = self.resource(&request.type_name)?;
        let prior = Object { value: decode(request.prior_state)?, private: request.planned_private };
        let planned = decode(request.planned_state)?;
        let (applied, summary) = if planned.is_null() {
            (resource.destroy(&prior, &mut diagnostics).await.map(|()| Object::default()), "Cannot destroy")
        } else {
            let change = Change { prior: &prior, planned: &planned, config: &decode(request.config)? };
            (resource.apply(change, &mut diagnostics).await, "Cannot apply")
        };
        let new = reported(applied, summary, &mut diagnostics).unwrap_or(prior);
        Ok(Response::new(apply_resource_change::Response {
            new_state: Some(new.value.encode()),
            private: new.private,
            diagnostics: diagnostics.into_proto(),
            legacy_type_system: false,
        }))
    }

    async fn import_resource_state(
        &self,
        request: Request<import_resource_state::Request>,
    ) -> Reply<import_resource_state::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let resource = self.resource(&request.type_name)?;
        let imported = resource.import(&request.id, &mut diagnostics).await;
        let imported = reported(imported, "Cannot import", &mut diagnostics).map(|object| {
            import_resource_state::ImportedResource {
                type_name: request.type_name,
                state: Some(resource.schema().conform(&object.value).encode()),
                private: object.private,
            }
        });
        Ok(Response::new(import_resource_state::Response {
            imported_resources: imported.into_iter().collect(),
            diagnostics: diagnostics.into_proto(),
        }))
    }

    /// The source's provider address is not checked: Terraform and OpenTofu write it differently.
    async fn move_resource_state(
        &self,
        request: Request<move_resource_state::Request>,
    ) -> Reply<move_resource_state::Response> {
        let (request, mut diagnostics) = (request.into_inner(), Diagnostics::default());
        let resource = self.resource(&request.target_type_name)?;
        let moved = stored(request.source_state)
            .and_then(|state| resource.move_from(&request.source_type_name, request.source_schema_version, &state));
        let moved = reported(moved, "Cannot move", &mut diagnostics).unwrap_or_default();
        Ok(Response::new(move_resource_state::Response {
            target_state: Some(resource.schema().conform(&moved.value).encode()),
            target_private: moved.private,
            diagnostics: diagnostics.into_proto(),
        }))
    }

    async fn stop_provider(&self, _request: Request<stop_provider::Request>) -> Reply<stop_provider::Response> {
        self.provider.stop();
        Ok(Response::new(stop_provider::Response::default()))
    }
}
