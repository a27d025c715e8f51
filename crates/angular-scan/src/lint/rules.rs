//! One file for each rule.

mod always_run_parent;
mod api_method_suffix;
mod api_outside_prefix;
mod async_on_call;
mod can_load;
mod chunk_before_guard;
mod class_guard;
mod click_without_key;
mod config_partial;
mod content_frontmatter;
mod content_schema;
mod content_shadows_page;
mod duplicate_api_route;
mod duplicate_path;
mod duplicate_slug;
mod duplicate_title;
mod duplicate_url;
mod empty_redirect_prefix;
mod img_missing_alt;
mod impure_pipe_in_for;
mod invalid_route;
mod json_pipe_in_template;
mod layout_without_outlet;
mod lazy_component_eager;
mod legacy_control_flow;
mod link_aria_current;
mod missing_default_export;
mod missing_title;
mod navigations;
mod ngclass_ngstyle;
mod orphan_server_file;
mod param_input_mismatch;
mod param_shadows_literal;
mod prerender_missing_root;
mod prerender_unknown_route;
mod prerender_without_params;
mod redirect_cycle;
mod redirect_path_match;
mod redirect_with_component;
mod scan_error;
mod server_without_load;
mod sibling_params;
mod signal_read_in_pure_pipe;
mod template_parse_error;
mod track_by_index;
mod wildcard_not_last;

/// Every rule, but for those whose checks are with a live tool.
pub const RULES: &[super::Rule] = &[
    template_parse_error::RULE,
    track_by_index::RULE,
    img_missing_alt::RULE,
    click_without_key::RULE,
    legacy_control_flow::RULE,
    ngclass_ngstyle::RULE,
    impure_pipe_in_for::RULE,
    json_pipe_in_template::RULE,
    async_on_call::RULE,
    signal_read_in_pure_pipe::RULE,
    wildcard_not_last::RULE,
    duplicate_path::RULE,
    param_shadows_literal::RULE,
    empty_redirect_prefix::RULE,
    redirect_cycle::RULE,
    invalid_route::RULE,
    class_guard::RULE,
    can_load::RULE,
    chunk_before_guard::RULE,
    param_input_mismatch::RULE,
    missing_title::RULE,
    duplicate_title::RULE,
    always_run_parent::RULE,
    link_aria_current::RULE,
    lazy_component_eager::RULE,
    prerender_without_params::RULE,
    navigations::REDIRECT_LOOP,
    navigations::EMAIL_IN_URL,
    navigations::REDIRECT_FROM_QUERY,
    navigations::RESOLVER_REFETCH,
    duplicate_url::RULE,
    sibling_params::RULE,
    missing_default_export::RULE,
    layout_without_outlet::RULE,
    redirect_with_component::RULE,
    redirect_path_match::RULE,
    server_without_load::RULE,
    orphan_server_file::RULE,
    api_method_suffix::RULE,
    duplicate_api_route::RULE,
    api_outside_prefix::RULE,
    prerender_unknown_route::RULE,
    prerender_missing_root::RULE,
    config_partial::RULE,
    scan_error::RULE,
    content_frontmatter::RULE,
    content_schema::RULE,
    duplicate_slug::RULE,
    content_shadows_page::RULE,
];
