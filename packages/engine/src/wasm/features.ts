import type { JobRequest } from '@crabrix/runtime';
import { type RustcDiagnostic, wording } from '../diagnostics.ts';
import { TOOLCHAIN } from '../toolchain/pin.ts';

const words = (text: string) => text.trim().split(/\s+/);

/** Unstable in this compiler, and stable by Rust 1.95. Those whose names or results changed on the way are left out. */
const STABILISED = words(`
  absolute_path alloc_layout_extra array_windows as_array_of_cells associated_type_bounds async_fn_traits
  atomic_bool_fetch_not binary_heap_as_slice bufread_skip_until byte_slice_trim_ascii c_unwind cell_update
  char_indices_offset char_min const_align_of_val const_alloc_layout const_arguments_as_str const_array_from_ref
  const_atomic_from_ptr const_binary_heap_constructor const_black_box const_caller_location const_cell_into_inner
  const_char_from_u32_unchecked const_collections_with_hasher const_cstr_from_ptr const_extern_fn
  const_float_bits_conv const_float_classify const_fn_floating_point_arithmetic const_intrinsic_copy const_io_structs
  const_location_fields const_maybe_uninit_as_mut_ptr const_maybe_uninit_assume_init const_maybe_uninit_write
  const_mut_refs const_nonnull_new const_option const_option_ext const_pin const_ptr_as_ref const_ptr_is_null
  const_ptr_write const_refs_to_cell const_refs_to_static const_replace const_result const_size_of_val
  const_slice_first_last const_slice_first_last_chunk const_slice_from_raw_parts_mut const_slice_from_ref
  const_slice_ptr_len const_slice_split_at_mut const_str_from_utf8 const_str_from_utf8_unchecked_mut const_swap
  const_type_id const_unicode_case_lookup const_unsafecell_get_mut const_waker control_flow_enum cstr_count_bytes
  diagnostic_namespace div_duration duration_abs_diff duration_consts_float entry_insert error_in_core
  exclusive_range_pattern exposed_provenance float_next_up_down generic_arg_infer hash_extract_if
  hint_assert_unchecked if_let_guard inline_const io_error_downcast io_slice_advance ip_bits is_sorted isqrt
  iter_repeat_n lazy_cell lint_reasons min_exhaustive_patterns new_uninit non_null_convenience non_zero_count_ones
  offset_of_nested option_get_or_insert_default option_take_if path_file_prefix pin_deref_mut pointer_is_aligned raw_ref_op
  ready_into_inner result_flattening round_char_boundary seek_seek_relative slice_as_chunks slice_flatten
  slice_ptr_len slice_split_at_unchecked split_at_checked strict_overflow_ops strict_provenance
  strict_provenance_atomic_ptr string_extend_from_within thread_spawn_unchecked trait_upcasting unchecked_math
  unchecked_neg unchecked_shifts unsafe_cell_from_mut utf8_chunks vec_into_raw_parts
`);

/** What the standard library gained by Rust 1.95, and this compiler does not have at all. */
const NEWER_NAMES = words(`
  AsyncFn AsyncFnMut AsyncFnOnce EULER_GAMMA GOLDEN_RATIO MAX_LEN_UTF16 MAX_LEN_UTF8 PanicHookInfo PipeReader
  PipeWriter add_extension as_array as_mut_array as_mut_unchecked as_ref_unchecked borrowing_sub carrying_add
  carrying_mul carrying_mul_add cast_signed cast_unsigned cfg_select checked_signed_diff checked_sub_signed cold_path
  element_offset file_as_c_str fn_addr_eq force_mut from_hours from_mins from_nanos_u128 from_octets from_segments
  get_disjoint_mut insert_mut is_multiple_of is_none_or is_unicast_link_local is_unique_local lock_shared new_zeroed
  new_zeroed_slice next_if_map next_if_map_mut offset_from_unsigned overflowing_sub_signed payload_as_str pipe
  pop_back_if pop_front_if pop_if push_back_mut push_front_mut push_mut saturating_sub_signed select_unpredictable
  split_off_first split_off_last try_lock_shared try_update unbounded_shl unbounded_shr wait_force
  with_added_extension wrapping_sub_signed
`);

export function stabilisedFeatures(edition: JobRequest['edition']): string[] {
  return edition === '2024' ? [...STABILISED, 'let_chains'] : STABILISED;
}

export function explainAge(diagnostic: RustcDiagnostic): string | undefined {
  const code = diagnostic.code?.code;
  const missing = /`(?:\w+::)*(\w+)`/.exec(diagnostic.message)?.[1] ?? '';
  const tooNew =
    // Neither the standard library's own dependencies nor let chains before 2024 have become stable.
    (code === 'E0658' && !/rustc_private|`let` expressions/.test(wording(diagnostic))) ||
    (/^(no|cannot find|unresolved|failed to resolve)/.test(diagnostic.message) && NEWER_NAMES.includes(missing));
  if (!tooNew) return undefined;
  return (
    `The wasm engine is Rust ${TOOLCHAIN.rustcVersion}, which does not have this yet. ` +
    'For a newer compiler, run on a host started with `crabrix runner --engine native`.'
  );
}
