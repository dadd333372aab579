generated quantities {
  vector[N] log_lik;
  array[N] int claims_ppc;
  {
    vector[N] log_rate = log(exposure) + alpha + X * beta;
    for (n in 1:N) {
      log_lik[n] = poisson_log_lpmf(claims[n] | log_rate[n]);
    }
    claims_ppc = poisson_log_rng(log_rate);
  }
}
