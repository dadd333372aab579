data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  simplex[4] shares;
  array[J] simplex[K] rows_of_shares;
}
model {
}
