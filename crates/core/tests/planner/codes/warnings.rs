//! The cases of the warnings.

use super::{Case, case};
use crate::builder::{
    Organization, Run, Sequel, Set, account_tag, app, app_in_ous, change, create, deployed, env, previous, service,
    set, target, unchanged, versioned, wave,
};
use crate::templates::{queue, queue_with_role, queue_with_token, retained_queue, slower_queue, with_hidden};

pub fn cases() -> Vec<Case> {
    let groups = [
        left_alone(),
        selections(),
        effects(),
        hidden_values(),
        ou_targets(),
        pace(),
        services(),
        templates(),
        limits(),
        forecasts(),
        access(),
        rollbacks(),
    ];
    groups.into_iter().flatten().collect()
}

fn both() -> Set {
    app("a b", "us")
}

fn with_enabled_regions(names: &str) -> Run {
    unchanged(app("a", "us opt-in")).organization(Organization::default().enabled_regions("a", names))
}

fn left_alone() -> Vec<Case> {
    let suspended = |accounts| unchanged(both()).organization(Organization::default().suspend(accounts));
    let inoperable = || deployed(both()).inoperable("b:us");
    vec![
        case(
            "operation_running",
            change(deployed(both()).with_running_operation(), both()),
            change(deployed(both()).touched_by_another_tool(""), both()),
        ),
        case("held", unchanged(both().hold("b", "")), unchanged(both().hold("b", "")).narrowed("a", "")),
        case("suspended_account", suspended("b"), suspended("c")),
        case("region_disabled", with_enabled_regions("us"), with_enabled_regions("us opt-in")),
        case("inoperable", change(inoperable(), both()), change(deployed(both()).failed("b:us"), both())),
        case(
            "awaiting_definition",
            change(deployed(both()).outdated("b:us"), both().attached()),
            change(deployed(both()).outdated("b:us"), both().shared()),
        ),
        case(
            "detached_still_declared",
            change(inoperable(), both()).flag("--detach-stuck"),
            change(inoperable(), app("a", "us")).flag("--detach-stuck"),
        ),
        case("management_account", create(app_in_ous("/", "us")), create(app("/", "us"))),
        case("set_kept", unchanged(both()).destroy().narrowed("a", ""), unchanged(both()).destroy()),
    ]
}

fn selections() -> Vec<Case> {
    let tagged = |value| {
        let declared = set("app").target(target("/Prod", "us").tagged("tier", value));
        create(declared).organization(Organization::default().tag("a", "tier", "gold"))
    };
    let excluding = |id| create(set("app").target(target("/Prod", "us").except(id)));
    vec![
        case("selects_nothing", tagged("silver"), tagged("gold")),
        case("selects_nothing", excluding("100000000020"), excluding("100000000002")),
        case("selects_nothing", unchanged(both().hold("b", "eu")), unchanged(both().hold("b", "us"))),
        case("selects_nothing", unchanged(both()).narrowed("c", ""), unchanged(both()).narrowed("b c", "")),
    ]
}

fn effects() -> Vec<Case> {
    let overridden = || app("a", "us").target(target("b", "us").overriding("Level", "high"));
    let shrinking_network =
        || change(set("network").on("a b", "us"), set("network").on("a", "us")).unchanged(both().depends_on("network"));
    let half_removed = || deployed(app("a b", "us eu")).deleted("a:eu", 1, Some(Sequel::MoreDeletes));
    let transformed = |set: Set| {
        let template = format!("Transform: AWS::LanguageExtensions\n{}", queue());
        create(set.template(template).capabilities("CAPABILITY_AUTO_EXPAND CAPABILITY_NAMED_IAM"))
    };
    vec![
        case(
            "deletion_policy_not_applied",
            change(both(), app("a", "us").template(retained_queue())),
            change(both(), both().template(retained_queue())),
        ),
        case(
            "old_template_unknown",
            change(deployed(both()).outdated("b:us"), both().template(slower_queue())),
            change(both(), both().template(slower_queue())),
        ),
        case(
            "ships_pending_definition",
            change(deployed(both()).outdated("b:us"), overridden()),
            change(deployed(both()).outdated("a:us"), overridden()),
        ),
        case(
            "earlier_deletes_unknown",
            change(half_removed().denying_results(), both().wave(wave("a"))),
            change(half_removed(), both().wave(wave("a"))),
        ),
        case("dependent_left_out", shrinking_network().only("network"), shrinking_network()),
        case("service_managed_transform", transformed(app_in_ous("/Dev", "us")), transformed(app("/Dev", "us"))),
    ]
}

fn hidden_values() -> Vec<Case> {
    let with_token = || both().template(queue_with_token());
    let unversioned = || with_token().parameter("Token", env("TOKEN"));
    let version = |version| with_token().parameter("Token", versioned("TOKEN", version));
    let overriding_token =
        |text| change(with_token(), with_token().target(target("c", "us").overriding("Token", text)));
    let new_template = || both().template(with_hidden(slower_queue(), "Token"));
    vec![
        case("hidden_not_compared", unchanged(unversioned()), unchanged(version(1))),
        case(
            "hidden_version_unknown",
            change(deployed(version(1)).without_history(), version(1)),
            unchanged(version(1)),
        ),
        case(
            "hidden_value_empty",
            create(with_token().parameter("Token", "")),
            create(with_token().parameter("Level", "")),
        ),
        case("hidden_value_empty", overriding_token(""), overriding_token("x")),
        case("hidden_version_lower", change(version(2), version(1)), change(version(2), version(3))),
        case(
            "hidden_takes_default",
            change(unversioned(), new_template()),
            change(unversioned(), new_template().parameter("Token", previous())),
        ),
    ]
}

fn ou_targets() -> Vec<Case> {
    let prod = || app_in_ous("/Prod", "us");
    let excluding = || set("app").service_managed().target(target("/Prod", "us").except("b"));
    let overriding = || set("app").service_managed().target(target("/Prod", "us").overriding("Level", "high"));
    vec![
        case(
            "target_left_armed",
            change(prod(), app_in_ous("/Prod/Eu", "us")),
            change(prod(), app_in_ous("/Dev", "us")),
        ),
        case(
            "target_left_armed",
            change(prod().on("/Empty", "us"), prod().protect()),
            change(prod().on("/Empty", "us"), prod()),
        ),
        case("auto_deployment_ignores_filter", create(excluding().auto_deploying()), create(excluding())),
        case(
            "auto_deployment_ignores_filter",
            create(app("a", "us").auto_deploying()),
            create(prod().on("a", "us").auto_deploying()),
        ),
        case("auto_deployment_ignores_overrides", create(overriding().auto_deploying()), create(overriding())),
        case(
            "auto_deployment_ignores_region_order",
            create(prod().region_order("us").auto_deploying()),
            create(prod().region_order("us")),
        ),
        case(
            "auto_deployment_deletes_protected",
            create(prod().protect().auto_deploying()),
            create(prod().protect().auto_deploying_and_retaining()),
        ),
    ]
}

fn pace() -> Vec<Case> {
    let three_at_once = || app("a b c", "us").max_concurrent("3").failure_tolerance("1");
    let limited = |near_miss| case("concurrency_limited_by_tolerance", create(three_at_once()), near_miss);
    vec![
        limited(create(three_at_once().failure_tolerance("2"))),
        limited(create(three_at_once().soft_mode())),
        limited(create(three_at_once()).flag("--max-concurrent 100%")),
        case(
            "region_order_ignored",
            create(both().region_order("us").parallel_regions()),
            create(both().region_order("us")),
        ),
    ]
}

fn services() -> Vec<Case> {
    let run = |service| Run::default().service(service);
    vec![
        case(
            "binpack_before_zone_spread",
            run(service().strategies("binpack zones")),
            run(service().strategies("zones binpack")),
        ),
        case(
            "zone_rebalancing",
            run(service().rebalancing_zones().strategies("binpack")),
            run(service().rebalancing_zones().strategies("zones binpack")),
        ),
        case(
            "daemon_tasks_stop",
            run(service().daemon().member_of("attribute:pool == web")),
            run(service().member_of("attribute:pool == web")),
        ),
    ]
}

fn templates() -> Vec<Case> {
    let with = |text| create(both().template(queue().replace("DelaySeconds: 0", text)));
    vec![
        case("bare_value_altered", with("DelaySeconds: 010"), with("DelaySeconds: '010'")),
        case("repeated_key", with("DelaySeconds: 0\n      DelaySeconds: 5"), with("DelaySeconds: 5")),
    ]
}

fn limits() -> Vec<Case> {
    let numbered = |count| (0..count).map(|index| format!("set{index}"));
    let emptying =
        |count| numbered(count).fold(Run::default(), |run, name| run.change(set(&name).on("a b", "us"), set(&name)));
    let following = |count| {
        let auto_deploying = |name: &str| set(name).service_managed().on("/Prod", "us").auto_deploying();
        let last = auto_deploying("app").depends_on(&Vec::from_iter(numbered(count)).join(" "));
        numbered(count).fold(create(last), |run, name| run.declare(auto_deploying(&name)))
    };
    let tiered = |default| set("app").target(target("a", "us").overriding("Level", account_tag("tier", default)));
    let status = |default| change(app("a", "us"), tiered(default)).only_looking();
    vec![
        case("wide_delete", emptying(6), emptying(5)),
        case("auto_deployment_dependency_limit", following(11), following(10)),
        case("unknown_region", create(app("a", "mistyped")), create(app("a", "eu"))),
        case("value_not_compared", status(None), status(Some("low"))),
    ]
}

fn forecasts() -> Vec<Case> {
    let edited = |from, to| create(both().template(queue().replace(from, to)));
    vec![
        case("will_fail", edited("!Ref Level", "!Ref Levle"), edited("!Ref Level", "!Ref Name")),
        case("may_fail", edited("DelaySeconds", "DelaySecond"), edited("DelaySeconds", "VisibilityTimeout")),
        case(
            "names_not_checked",
            create(both()).denying_the_list_of_sets(),
            change(app("a", "us"), both()).denying_the_list_of_sets(),
        ),
    ]
}

fn access() -> Vec<Case> {
    let doing = |action| both().template(queue_with_role(action)).capabilities("CAPABILITY_IAM");
    let (narrow, wide) = (|| doing("s3:GetObject"), || doing("s3:*"));
    let outdated = |set| deployed(set).outdated("a:us b:us");
    vec![
        case("wider_access", change(narrow(), wide()), change(wide(), narrow())),
        case("wider_access", change(outdated(narrow()), wide()), change(outdated(wide()), wide())),
        case("wider_access", change(wide(), wide().on("c", "us")), change(wide(), wide().on("c", "us").hold("c", ""))),
    ]
}

fn rollbacks() -> Vec<Case> {
    let renamed = |set: Set| change(both(), set.parameter("Name", "orders").rolling_back());
    let with_token = |version| both().template(queue_with_token()).parameter("Token", versioned("TOKEN", version));
    let raised = |version| change(with_token(1), with_token(version).parameter("Level", "high").rolling_back());
    vec![
        case("rollback_blocked", renamed(both().protect()), renamed(both())),
        case("rollback_incomplete", raised(2), raised(1)),
    ]
}
