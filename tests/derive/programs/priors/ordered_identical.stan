data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  ordered[K] m;
  positive_ordered[J] positive;
}
model {
  m ~ normal(0, 2);
  positive ~ normal(1, 2);
}
