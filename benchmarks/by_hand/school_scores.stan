generated quantities {
  vector[N] log_lik;
  vector[N] y_ppc;
  for (n in 1:N) {
    real expected = alpha[school[n]] + beta * x[n];
    log_lik[n] = normal_lpdf(y[n] | expected, sigma);
    y_ppc[n] = normal_rng(expected, sigma);
  }
}
