data {
  int<lower=1> K;
}
parameters {
  ordered[K] m;
}
model {
  m ~ normal([1, 0, 1]', [3, 0.5, 1]');
}
