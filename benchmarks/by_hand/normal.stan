generated quantities {
  vector[N] log_lik;
  vector[N] y_ppc;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(y[n] | mu, sigma);
    y_ppc[n] = normal_rng(mu, sigma);
  }
}
