// drawn by: mcmc
data {
  int<lower=0> M;
}
parameters {
  vector[M] m;
}
transformed parameters {
  vector[M] expected = append_row(0, 0.9 * m[1:(M - 1)]);
}
model {
  m ~ normal(expected, 1);
}
